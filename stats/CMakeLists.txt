add_library(
  gammad_stats STATIC
  audit/audit.cc audit/auditor.cc audit/family_auditor.cc audit/fit.cc audit/gamma_auditor.cc audit/rows_audit.cc
  checks/check.cc checks/count_checks.cc checks/extreme_checks.cc checks/moment_checks.cc
  checks/order_checks.cc checks/saved_precision.cc checks/score_checks.cc checks/value_checks.cc verify.cc)
target_link_libraries(gammad_stats PUBLIC gammad_exact PRIVATE absl::flat_hash_map Boost::headers)
