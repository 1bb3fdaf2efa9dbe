add_executable(
  gammad-run
  agent.cc credentials.cc fleet.cc folder.cc head.cc health.cc link.cc main.cc network.cc node_file.cc options.cc
  plan.cc process.cc scheduler.cc signals.cc variables.cc)
target_link_libraries(gammad-run PRIVATE gammad_common gammad_health_proto CLI11::CLI11 OpenSSL::Crypto)
