#include "model/tokens.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace gammad::model {
namespace {

namespace utf = boost::nowide::utf;

// The longest come first.
constexpr std::array kSymbols = {
    "**=", "//=", "**", "//", "<=", ">=", "==", "!=", "+=", "-=",
    "*=",  "/=",  "%=", "+",  "-",  "*",  "/",  "%",  "<",  ">",
    "=",   "(",   ")",  "[",  "]",  ",",  ":",  ";",  "."};

struct Character {
  utf::code_point code;
  size_t bytes;
};

Character FirstOf(absl::string_view text) {
  const char* end = text.data();
  const utf::code_point code =
      utf::utf_traits<char>::decode(end, end + text.size());
  return {code, static_cast<size_t>(end - text.data())};
}

// Beyond ASCII, this is all but the blocks of punctuation and symbols.
bool IsLetter(utf::code_point c) {
  if (c < 0x80) return c == '_' || absl::ascii_isalpha(c);
  return c == 0xB5 || (c >= 0xC0 && c != 0xD7 && c != 0xF7 && !IsUnseen(c) &&
                       (c < 0x2000 || c > 0x3004) &&
                       (c < 0xE000 || (c >= 0x10000 && c < 0x1F000)));
}

size_t NameLength(absl::string_view text) {
  size_t length = 0;
  while (length < text.size()) {
    const auto [code, bytes] = FirstOf(text.substr(length));
    if (!IsLetter(code) && !(length != 0 && absl::ascii_isdigit(text[length])))
      break;
    length += bytes;
  }
  return length;
}

const char* HintFor(utf::code_point c) {
  switch (c) {
    case '"':
    case '\'':
      return "; a model has no strings";
    case '^':
      return "; a power is written **";
    case '&':
    case '|':
    case '!':
    case '~':
      return "; write and, or and not";
    case '{':
    case '}':
      return "; a block is a colon and indented lines";
    case 0:
      return "; save the text as UTF-8";
    case 0x2013:
    case 0x2212:
      return "; a minus is written -";
    default:
      return "";
  }
}

class Cutter {
 public:
  explicit Cutter(absl::string_view text)
      : rest_(absl::StripPrefix(text, "\xEF\xBB\xBF")) {}

  std::vector<Token> Cut() && {
    while (!rest_.empty()) CutStatementLine();
    for (size_t i = 1; i < margins_.size(); ++i) Add(Token::Kind::kDedent, 0);
    Add(Token::Kind::kEnd, 0);
    return std::move(tokens_);
  }

 private:
  absl::string_view Take(size_t bytes) {
    const absl::string_view taken = rest_.substr(0, bytes);
    at_.column += std::ranges::count_if(taken, utf::utf_traits<char>::is_lead);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void Add(Token::Kind kind, size_t bytes, double number = 0) {
    const Spot at = at_;
    tokens_.push_back({kind, Take(bytes), at, number});
  }

  absl::string_view TakeBlanks() {
    return Take(rest_.find_first_not_of(" \t\f"));
  }

  // With any comment before it.
  bool TakeLineEnd() {
    if (absl::StartsWith(rest_, "#")) Take(rest_.find_first_of("\r\n"));
    if (rest_.empty()) return true;
    if (!absl::ConsumePrefix(&rest_, "\r\n") &&
        !absl::ConsumePrefix(&rest_, "\n") &&
        !absl::ConsumePrefix(&rest_, "\r"))
      return false;
    at_ = {at_.line + 1, 1};
    return true;
  }

  // It goes on within brackets, and after a backslash.
  void CutStatementLine() {
    const absl::string_view margin = TakeBlanks();
    if (TakeLineEnd()) return;
    SetMargin(margin);
    for (;; TakeBlanks()) {
      const Spot at = at_;
      if (absl::ConsumePrefix(&rest_, "\\")) {
        if (!TakeLineEnd()) Refuse(at, "a backslash must end its line");
      } else if (!TakeLineEnd()) {
        CutToken();
      } else if (brackets_.empty()) {
        return tokens_.push_back({Token::Kind::kNewline, "", at});
      } else if (rest_.empty()) {
        Refuse(brackets_.back(), "this bracket is never closed");
      }
    }
  }

  void SetMargin(absl::string_view margin) {
    // After an opening quote, the first line has lost its margin.
    const bool follows_quote = margins_.size() == 1 && margins_[0].empty() &&
                               !margin.empty() && tokens_.back().at.line == 1 &&
                               tokens_.end()[-2].text != ":";
    if (margins_.empty() || follows_quote) margins_ = {margin};
    if (margin != margins_.back() &&
        absl::StartsWith(margin, margins_.back())) {
      margins_.push_back(margin);
      return Add(Token::Kind::kIndent, 0);
    }
    for (; margin != margins_.back(); Add(Token::Kind::kDedent, 0)) {
      if (!absl::StartsWith(margins_.back(), margin) &&
          !absl::StartsWith(margin, margins_.back()))
        Refuse(at_, "the indentation mixes tabs and spaces");
      margins_.pop_back();
      if (margins_.empty())
        Refuse(at_, "the indentation matches that of no earlier line");
    }
  }

  void CutToken() {
    if (const size_t length = NameLength(rest_); length != 0)
      return Add(Token::Kind::kName, length);
    const absl::string_view digits = absl::StripPrefix(rest_, ".");
    if (!digits.empty() && absl::ascii_isdigit(digits[0])) return CutNumber();
    for (const absl::string_view symbol : kSymbols) {
      if (!absl::StartsWith(rest_, symbol)) continue;
      if (symbol == "(" || symbol == "[") brackets_.push_back(at_);
      if ((symbol == ")" || symbol == "]") && !brackets_.empty())
        brackets_.pop_back();
      return Add(Token::Kind::kSymbol, symbol.size());
    }
    const auto [code, bytes] = FirstOf(rest_);
    if (code == utf::illegal || code == utf::incomplete)
      Refuse(at_, "this is not UTF-8; save the text as that");
    Refuse(at_, "the character ", Quoted(rest_.substr(0, bytes)),
           code < 0x80 ? "" : absl::StrFormat(" (U+%04X)", code),
           " has no meaning here", HintFor(code));
  }

  void CutNumber() {
    std::string digits;
    size_t length = 0;
    for (char last = 0; length < rest_.size(); last = rest_[length++]) {
      const char c = rest_[length];
      const bool sign = (c == '+' || c == '-') && (last == 'e' || last == 'E');
      if (!absl::ascii_isalnum(c) && c != '.' && c != '_' && !sign) break;
      const bool groups = c == '_' && absl::ascii_isdigit(last) &&
                          length + 1 < rest_.size() &&
                          absl::ascii_isdigit(rest_[length + 1]);
      if (!groups) digits += c;
    }
    double number = 0;
    // As in 1,000, where Python would see two numbers.
    const bool leading_zero = digits.size() > 1 && digits[0] == '0' &&
                              std::ranges::all_of(digits, absl::ascii_isdigit);
    if (leading_zero || absl::StrContains(absl::AsciiStrToLower(digits), 'x') ||
        !absl::SimpleAtod(digits, &number)) {
      Refuse(at_, Quoted(rest_.substr(0, length)),
             " is not a number such as 2.5, 1e-3 or 1_000");
    }
    Add(Token::Kind::kNumber, length, number);
  }

  absl::string_view rest_;
  Spot at_;
  std::vector<Token> tokens_;
  std::vector<absl::string_view> margins_;
  std::vector<Spot> brackets_;
};

}  // namespace

std::vector<Token> TokensOf(absl::string_view text) {
  return Cutter(text).Cut();
}

bool IsName(absl::string_view text) {
  return !text.empty() && NameLength(text) == text.size() && !IsKeyword(text);
}

bool IsKeyword(absl::string_view word) {
  static constexpr auto kKeywords = std::to_array<absl::string_view>(
      {"False",  "None",     "True",  "and",    "as",       "assert",
       "async",  "await",    "break", "class",  "continue", "def",
       "del",    "elif",     "else",  "except", "finally",  "for",
       "from",   "global",   "if",    "import", "in",       "is",
       "lambda", "nonlocal", "not",   "or",     "pass",     "raise",
       "return", "try",      "while", "with",   "yield"});
  return std::ranges::binary_search(kKeywords, word);
}

}  // namespace gammad::model
