#include "model/analysis.h"

#include <algorithm>
#include <optional>

namespace gammad::model {
namespace {

// What makes what random. Node 0 is chance itself.
class Causes {
 public:
  using Node = uint32_t;

  explicit Causes(size_t nodes) : effects_(nodes) {}

  Node NewNode() {
    effects_.emplace_back();
    return effects_.size() - 1;
  }
  void Add(Node cause, Node effect) { effects_[cause].push_back(effect); }

  std::vector<bool> Random() const {
    std::vector<bool> random(effects_.size());
    for (std::vector<Node> open = {0}; !open.empty();) {
      const Node node = open.back();
      open.pop_back();
      if (random[node]) continue;
      random[node] = true;
      open.insert(open.end(), effects_[node].begin(), effects_[node].end());
    }
    return random;
  }

 private:
  std::vector<std::vector<Node>> effects_;
};

class Analysis {
 public:
  Analysis(Program& program, const Notes& notes)
      : program_(program),
        notes_(notes),
        code_(program.code),
        blocks_(program.blocks) {}

  void Run() {
    DropUnreadCopies();
    FindHomes();
    FindUses();
    FindRandomness();
    GuessEffort();
  }

 private:
  bool IsVariable(Register r) const {
    return r != kNoRegister && notes_.is_variable[r];
  }

  static bool UsesArray(const Instruction& one) {
    return one.code == Code::kRead || one.code == Code::kWrite ||
           one.code == Code::kZeros;
  }

  // Calls use(block, register, whether it is set) for each variable that
  // instruction i names. A loop reads its length, and sets its counter, at each
  // turn.
  template <typename Use>
  void ForEachVariable(size_t i, Use use) const {
    const Instruction& one = code_[i];
    const uint32_t block = notes_.block_of[i];
    const uint32_t inner = one.code == Code::kFor ? one.subject : block;
    for (const Source& input : one.in) {
      if (IsVariable(input.from)) use(inner, input.from, false);
    }
    if (IsVariable(one.out)) use(inner, one.out, true);
  }

  void DropUnreadCopies() {
    std::vector<bool> read(program_.registers);
    for (size_t i = 0; i < code_.size(); ++i)
      ForEachVariable(i, [&](uint32_t, Register r, bool sets) {
        read[r] = read[r] || !sets;
      });
    for (Instruction& one : code_) {
      if (one.code == Code::kCompute && one.op == Op::kCopy &&
          IsVariable(one.out) && !read[one.out])
        one = {Code::kNothing};
    }
  }

  void Widen(std::optional<uint32_t>& home, uint32_t block) const {
    home = home.value_or(block);
    while (*home != block) {
      uint32_t& deeper =
          blocks_[*home].depth > blocks_[block].depth ? *home : block;
      deeper = blocks_[deeper].parent;
    }
  }

  void FindHomes() {
    homes_.resize(program_.registers);
    std::vector<std::optional<uint32_t>> of_arrays(program_.arrays.size());
    for (size_t i = 0; i < code_.size(); ++i) {
      ForEachVariable(i, [&](uint32_t block, Register r, bool) {
        Widen(homes_[r], block);
      });
      if (UsesArray(code_[i]))
        Widen(of_arrays[code_[i].subject], notes_.block_of[i]);
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      Instruction& one = code_[i];
      const uint32_t block = one.code == Code::kZeros ? *of_arrays[one.subject]
                             : IsVariable(one.out)    ? *homes_[one.out]
                                                      : notes_.block_of[i];
      one.home = blocks_[block].depth;
    }
  }

  void FindUses() {
    for (size_t i = 0; i < code_.size(); ++i) {
      ForEachVariable(i, [&](uint32_t block, Register r, bool sets) {
        for (; block != *homes_[r]; block = blocks_[block].parent) {
          blocks_[block].uses.push_back(r);
          if (sets) blocks_[block].sets.push_back(r);
        }
      });
      const Code code = code_[i].code;
      uint32_t block =
          code == Code::kFor ? code_[i].subject : notes_.block_of[i];
      for (; block != 0; block = blocks_[block].parent) {
        BlockPlan& plan = blocks_[block];
        plan.has_loop |= code == Code::kFor;
        plan.is_costly |= code == Code::kFor || code == Code::kCall ||
                          plan.close - plan.open > 24;
      }
    }
    for (BlockPlan& block : blocks_) {
      for (std::vector<Register>* list : {&block.uses, &block.sets}) {
        std::ranges::sort(*list);
        list->erase(std::unique(list->begin(), list->end()), list->end());
        list->shrink_to_fit();
      }
    }
  }

  // A block's node says that scenarios may wait there, and an else shares that
  // of its if.
  Causes::Node NodeOfBlock(uint32_t block) const {
    const uint32_t open = blocks_[block].open;
    return 1 + (code_[open].code == Code::kElse ? block_before_[block] : block);
  }

  void FindRandomness() {
    block_before_.resize(blocks_.size());
    for (uint32_t block = 1; block < blocks_.size(); ++block) {
      const Instruction& close = code_[blocks_[block].close];
      if (close.code == Code::kElse) block_before_[close.subject] = block;
    }
    Causes causes(1 + blocks_.size());
    std::vector<Causes::Node> nodes(program_.registers);
    for (Causes::Node& node : nodes) node = causes.NewNode();
    // Of each instruction's first two inputs. An own node for each value keeps
    // the uses of one register apart.
    std::vector<std::array<Causes::Node, 2>> inputs(code_.size());
    const Causes::Node never = causes.NewNode();
    for (size_t i = 0; i < code_.size(); ++i) {
      const Instruction& one = code_[i];
      std::array<Causes::Node, kMostOperands> in = {};
      std::ranges::transform(one.in, in.begin(), [&](const Source& input) {
        return input.is_number() ? never : nodes[input.from];
      });
      inputs[i] = {in[0], in[1]};
      if (one.code == Code::kIf || one.code == Code::kFor) {
        causes.Add(in[0], NodeOfBlock(one.subject));
      } else if (one.code == Code::kBreak || one.code == Code::kContinue) {
        const Causes::Node taken = causes.NewNode();
        const uint32_t loop =
            AddWaits(causes, notes_.block_of[i], one.subject, taken);
        causes.Add(taken, NodeOfBlock(loop));
      } else if (one.out != kNoRegister) {
        if (!IsVariable(one.out)) nodes[one.out] = causes.NewNode();
        for (const Causes::Node node : in) causes.Add(node, nodes[one.out]);
        if (IsChance(one)) causes.Add(0, nodes[one.out]);
        AddWaits(causes, notes_.block_of[i], one.home, nodes[one.out]);
      }
    }
    const std::vector<bool> random = causes.Random();
    for (const auto& [i, at] : notes_.starts) {
      if (random[inputs[i][1]])
        Refuse(at,
               "the start of a range must be the same in every scenario; "
               "loop over range(stop - start), and add the start");
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      if (code_[i].code == Code::kRead && random[inputs[i][0]])
        AddTable(program_.arrays[code_[i].subject]);
    }
    program_.packs =
        std::any_of(random.begin() + 1,
                    random.begin() + 1 + std::ssize(blocks_), std::identity());
  }

  // Scenarios that wait in the blocks from this one out to that depth make the
  // node random. Returns the block at that depth.
  uint32_t AddWaits(Causes& causes, uint32_t block, uint32_t depth,
                    Causes::Node node) const {
    for (; blocks_[block].depth > depth; block = blocks_[block].parent)
      causes.Add(NodeOfBlock(block), node);
    return block;
  }

  bool IsChance(const Instruction& one) const {
    if (one.code == Code::kRead) return program_.arrays[one.subject].is_own();
    return one.code == Code::kCall &&
           InfoOf(program_.calls[one.subject].row).kind != Kind::kFunction;
  }

  void AddTable(ArrayPlan& array) {
    if (array.is_own() || array.place != kNoPlace ||
        array.datum->values->empty())
      return;
    array.place = program_.tables.size();
    program_.tables.push_back(array.datum->values);
  }

  // A loop of unknown length counts as a short one.
  void GuessEffort() {
    std::vector<double> turns(blocks_.size(), 1);
    double effort = 1;
    for (size_t i = 0; i < code_.size(); ++i) {
      const Instruction& one = code_[i];
      const double here = turns[notes_.block_of[i]];
      if (one.code == Code::kIf || one.code == Code::kElse)
        turns[one.subject] = here;
      if (one.code == Code::kFor)
        turns[one.subject] =
            here * (one.in[0].is_number() ? one.in[0].number : 8);
      effort += here * (one.code == Code::kCall
                            ? 2.0 * EffortOf(program_.calls[one.subject].row, 0)
                            : 0.125);
    }
    program_.effort = static_cast<uint32_t>(
        std::min(effort + program_.own_values / 8.0, 0x1p30));
  }

  Program& program_;
  const Notes& notes_;
  std::vector<Instruction>& code_;
  std::vector<BlockPlan>& blocks_;
  std::vector<std::optional<uint32_t>> homes_;  // By register, as blocks.
  std::vector<uint32_t> block_before_;          // Of each else.
};

}  // namespace

void Analyse(Program& program, const Notes& notes) {
  Analysis(program, notes).Run();
}

}  // namespace gammad::model
