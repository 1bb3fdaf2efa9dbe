add_library(gammad_stats STATIC audit.cc auditor.cc family_auditor.cc gamma_auditor.cc check.cc count_checks.cc extreme_checks.cc family_checks.cc fit.cc moment_checks.cc
                                order_checks.cc rows_audit.cc saved_precision.cc score_checks.cc value_checks.cc verify.cc)
target_link_libraries(gammad_stats PUBLIC gammad_client PRIVATE absl::flat_hash_map Boost::headers)
