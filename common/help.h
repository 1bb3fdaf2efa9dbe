// The end of a program's --help.

#ifndef GAMMAD_COMMON_HELP_H_
#define GAMMAD_COMMON_HELP_H_

#include <string>

#include "CLI/CLI.hpp"

namespace gammad {

// Newer CLI11 would wrap the text, which breaks its examples.
inline void SetFooter(CLI::App& app, const std::string& text) {
  app.footer(text);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);
#endif
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_HELP_H_
