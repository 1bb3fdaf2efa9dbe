#include "model/builder.h"

#include <algorithm>
#include <cmath>

#include "model/calls.h"

namespace gammad::model {

void Paths::Add(uint32_t name) {
  set.resize(std::max<size_t>(set.size(), name + 1));
  set[name] = true;
}

void Paths::Join(const Paths& other) {
  if (!other.reached) return;
  if (!reached) *this = other;
  set.resize(std::min(set.size(), other.set.size()));
  for (size_t i = 0; i < set.size(); ++i) set[i] = set[i] && other.set[i];
}

Builder::Builder(Program& program, const Syntax& syntax)
    : program_(program), syntax_(syntax) {
  program.blocks.emplace_back();
  for (const auto& [name, datum] : program.data) {
    Meaning& meaning = Declare(name);
    meaning.is_data = true;
    paths_.Add(meaning.number);
    if (datum.values) {
      meaning.array = program.arrays.size();
      program.arrays.push_back({name, &datum, datum.dimensions});
    } else if (syntax.settings.contains(name)) {
      Assign(meaning.variable = NewVariable(), {datum.number});
    } else {
      meaning.constant = datum.number;
    }
  }
}

Meaning& Builder::Declare(absl::string_view name) {
  const Meaning fresh = {static_cast<uint32_t>(meanings_.size())};
  return meanings_.try_emplace(name, fresh).first->second;
}

bool Builder::IsSetOnce(absl::string_view name) const {
  return syntax_.settings.at(name) == 1 && !program_.data.contains(name);
}

void Builder::RefuseUnknown(const Expression& name) const {
  if (syntax_.settings.contains(name.name))
    Refuse(name.at, name.name, " is read before it is set");
  std::vector<absl::string_view> names = {"True", "False"};
  for (const auto& known : meanings_) names.push_back(known.first);
  const std::string likely = LikelySpelling(name.name, names);
  if (likely.empty() && IsFunction(name.name))
    Refuse(name.at, name.name,
           " is neither set nor given as data; as a "
           "function, it needs brackets");
  Refuse(name.at, name.name, " is neither set nor given as data", likely);
}

const Meaning& Builder::Find(const Expression& name) {
  const auto found = meanings_.find(name.name);
  if (found == meanings_.end()) RefuseUnknown(name);
  if (!paths_.Has(found->second.number))
    Refuse(name.at, name.name, " is not set on every path that leads here");
  return found->second;
}

Source Builder::Read(const Expression& name) {
  const Meaning& meaning = Find(name);
  if (meaning.array)
    Refuse(name.at, name.name,
           " is an array; use one element at a time, as in ", name.name, "[i]");
  if (meaning.counter != kNoRegister) return {0, meaning.counter};
  const Source value = {meaning.constant.value_or(0), meaning.variable};
  const auto datum = program_.data.find(name.name);
  if (datum == program_.data.end() || !std::isnan(datum->second.number))
    return value;
  program_.names.emplace_back(name.name);
  return Compute(Op::kCheck, value, {}, {}, program_.names.size() - 1);
}

uint32_t Builder::ArrayNamed(const Expression& name) {
  const Meaning& meaning = Find(name);
  if (!meaning.array) Refuse(name.at, name.name, " is a number, not an array");
  return *meaning.array;
}

Register Builder::NewVariable() {
  notes_.is_variable.push_back(true);
  return program_.registers++;
}

void Builder::EndStatement() {
  free_.insert(free_.end(), busy_.begin(), busy_.end());
  busy_.clear();
}

void Builder::Release(Source value) {
  if (std::erase(busy_, value.from) != 0) free_.push_back(value.from);
}

void Builder::Add(Instruction instruction) {
  instruction.line = line_;
  program_.code.push_back(instruction);
  notes_.block_of.push_back(block_);
  for (const Source& input : instruction.in) Release(input);
}

Source Builder::Make(Instruction instruction) {
  for (const Source& input : instruction.in) Release(input);
  if (free_.empty()) {
    free_.push_back(NewVariable());
    notes_.is_variable.back() = false;
  }
  instruction.out = free_.back();
  free_.pop_back();
  Add(instruction);
  busy_.push_back(instruction.out);
  return {0, instruction.out};
}

Source Builder::Compute(Op op, Source a, Source b, Source c, uint32_t subject) {
  if (a.is_number() && b.is_number() && c.is_number()) {
    if (const auto known = cpu::Compute(op, a.number, b.number, c.number))
      return {*known};
  }
  return Make({Code::kCompute, {a, b, c}, subject, op});
}

void Builder::Assign(Register variable, Source value) {
  if (std::ranges::count(busy_, value.from) != 0 &&
      program_.code.back().out == value.from) {
    program_.code.back().out = variable;
    return Release(value);
  }
  Add({.code = Code::kCompute, .in = {value}, .out = variable});
}

Source Builder::Keep(Source value) {
  if (value.is_number()) return value;
  const Register kept = NewVariable();
  Assign(kept, value);
  return {0, kept};
}

void Builder::Open(Instruction instruction) {
  const auto at = static_cast<uint32_t>(program_.code.size());
  instruction.subject = program_.blocks.size();
  Add(instruction);
  program_.blocks.push_back({block_, depth() + 1, at});
  block_ = instruction.subject;
}

void Builder::Close(Code code) {
  BlockPlan& block = program_.blocks[block_];
  block.close = program_.code.size();
  block_ = block.parent;
  code == Code::kElse ? Open({code}) : Add({code});
}

void Builder::If(Source condition, absl::FunctionRef<void()> then) {
  Open({Code::kIf, {condition}});
  then();
  Close(Code::kEndIf);
}

void Builder::IfElse(Source condition, absl::FunctionRef<void()> then,
                     absl::FunctionRef<void()> otherwise) {
  If(condition, [&] {
    then();
    Close(Code::kElse);
    otherwise();
  });
}

}  // namespace gammad::model
