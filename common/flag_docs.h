// A program's man page and its completion for bash, made from its flags.
#ifndef GAMMAD_COMMON_FLAG_DOCS_H_
#define GAMMAD_COMMON_FLAG_DOCS_H_

#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"

namespace gammad {
namespace flag_docs {

inline std::vector<const CLI::Option*> ShownIn(const CLI::App& app) {
  return app.get_options(
      [](const CLI::Option* option) { return !option->get_group().empty(); });
}

inline std::vector<std::string> SpellingsOf(const CLI::Option& option) {
  std::vector<std::string> words;
  for (const std::string& name : option.get_snames())
    words.push_back("-" + name);
  for (const std::string& name : option.get_lnames())
    words.push_back("--" + name);
  return words;
}

// Such as FILE, or {text,json}. Empty for a switch.
inline std::string ValueOf(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return "";
  const std::string type = option.get_type_name();
  return type.substr(type.starts_with(':') ? 1 : 0);
}

// Lines that roff takes as text, whatever they start with.
inline std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"},
                                            {"-", "\\-"},
                                            {"'", "\\(aq"},
                                            {"`", "\\(ga"},
                                            {"\n", "\n\\&"}});
}

// A program's or a command's flags under their groups' names, and its examples.
inline std::string ManSection(const CLI::App& app) {
  std::string text;
  for (const std::string& group : app.get_groups()) {
    std::string entries;
    for (const CLI::Option* option : ShownIn(app)) {
      // A command's copy of one of the program's own.
      const bool repeated =
          app.get_parent() != nullptr &&
          app.get_parent()->get_option_no_throw(option->get_name()) != nullptr;
      if (option->get_group() != group || repeated) continue;
      const std::string usual = option->get_default_str();
      absl::StrAppend(&entries, ".TP\n\\fB",
                      Roff(option->nonpositional()
                               ? absl::StrJoin(SpellingsOf(*option), ", ")
                               : option->get_name()),
                      "\\fR \\fI", Roff(ValueOf(*option)), "\\fR\n",
                      Roff(option->get_description() +
                           (option->get_required() ? " (required)" : "") +
                           (usual.empty() ? "" : " (default: " + usual + ")")),
                      "\n");
    }
    if (!entries.empty())
      absl::StrAppend(&text, ".SS ", Roff(group), "\n", entries);
  }
  return absl::StrCat(text, ".PP\n.nf\n", Roff(app.get_footer()), "\n.fi\n");
}

inline std::string ManPage(const CLI::App& app) {
  const std::vector<const CLI::App*> commands = app.get_subcommands(nullptr);
  const std::string& name = app.get_name();
  std::string text = absl::Substitute(
      ".TH $0 1 \"\" \"gammad " GAMMAD_VERSION
      "\"\n.SH NAME\n$1 \\- $2\n.SH SYNOPSIS\n.B $1\n$3[OPTIONS]\n"
      ".SH DESCRIPTION\n$4",
      absl::AsciiStrToUpper(name), name, Roff(app.get_description()),
      commands.empty() ? "" : "COMMAND ", ManSection(app));
  for (const CLI::App* command : commands) {
    absl::StrAppend(&text, ".SH ", name, " ", command->get_name(), "\n",
                    Roff(command->get_description()), "\n",
                    ManSection(*command));
  }
  return text +
         ".SH SEE ALSO\nThe manual, in share/doc/gammad under the prefix.";
}

// The arms of a `case` on COMMAND:PREVIOUS_WORD. Where they give no word, bash
// offers files.
inline std::string CompletionArms(const CLI::App& app, const std::string& key) {
  std::string arms;
  std::vector<std::string> words;
  for (const CLI::App* command : app.get_subcommands(nullptr))
    words.push_back(command->get_name());
  for (const CLI::Option* option : ShownIn(app)) {
    const std::string value = ValueOf(*option);
    const std::string choices =
        value.starts_with('{')
            ? absl::StrReplaceAll(value, {{"{", ""}, {"}", ""}, {",", " "}})
            : "";
    for (const std::string& flag : SpellingsOf(*option)) {
      words.push_back(flag);
      if (!value.empty())
        absl::StrAppend(&arms, "    ", key, ":", flag, ") words='", choices,
                        "' ;;\n");
    }
  }
  return absl::StrCat(arms, "    ", key, ":*) words='",
                      absl::StrJoin(words, " "), "' ;;\n");
}

inline std::string Completion(const CLI::App& app) {
  std::string names;
  std::string arms = CompletionArms(app, "");
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    absl::StrAppend(&names, " ", command->get_name());
    arms += CompletionArms(*command, command->get_name());
  }
  return absl::Substitute(R"(_$0() {
  local word command='' words current=$$2 previous=$$3
  # Bash splits --flag=value into three words.
  [[ $$previous != = ]] || previous=$${COMP_WORDS[COMP_CWORD - 2]}
  [[ $$current != = ]] || current=''
  for word in "$${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $$word != -- ]] || return 0
    [[ -n $$command || '$2 ' != *" $$word "* ]] || command=$$word
  done
  case $$command:$$previous in
$3  esac
  COMPREPLY=($$(compgen -W "$$words" -- "$$current"))
}
complete -o default -F _$0 $1)",
                          absl::StrReplaceAll(app.get_name(), {{"-", "_"}}),
                          app.get_name(), names, arms);
}

}  // namespace flag_docs

// A hidden flag, with which the install prints them.
inline void AddDescribeFlags(CLI::App& app) {
  const auto print = [&app](const std::string& kind) {
    throw CLI::CallForVersion(
        kind == "man" ? flag_docs::ManPage(app) : flag_docs::Completion(app),
        0);
  };
  // At once, since a newer CLI11 would first ask for what is required.
  app.add_option_function<std::string>("--describe-flags", print)
      ->trigger_on_parse()
      ->check(CLI::IsMember({"man", "bash"}))
      ->group("");
}

}  // namespace gammad

#endif  // GAMMAD_COMMON_FLAG_DOCS_H_
