// A team sorts a run of keys in shared memory, with Batcher's bitonic network. A longer row has one
// block for each run. It sorts the other runs too, unless they come sorted, and finds by bisection
// how many of their keys precede each of its own. So one launch sorts any length, with no scratch.

#include <cstdint>
#include <functional>

#include "codegen/scalar_code.h"
#include "codegen/schedules/team.h"
#include "codegen/value_writer.h"

namespace graphc {
namespace {

using ir::Type;

constexpr int longest_run = 4096;
constexpr int largest_team = 512;
constexpr int keys_per_thread = longest_run / largest_team;

class SortSchedule {
public:
  explicit SortSchedule(const ScheduleRequest& request)
      : function_(request.function),
        sort_(function_.nodes[function_.outputs[0]]),
        length_(function_.nodes[sort_.operands[0]].shape[1]),
        width_(min(next_power_of_two(max(length_, 2)), longest_run)),
        runs_(ceil_div(length_, longest_run)),
        team_(min(floor_div(width_, 2), largest_team)),
        teams_(max(floor_div(request.block_size, team_), 1)),
        schedule_{"sort", FunctionWriter(request.index_bits)},
        writer_(schedule_.writer) {}

  Schedule run() {
    schedule_.blocks = ceil_div(sort_.shape[0] * runs_, teams_);
    schedule_.threads = {team_, teams_};
    const bool is_known = length_.is_constant();
    schedule_.most_threads =
        is_known ? static_cast<int>((team_ * teams_).constant()) : largest_team;
    const int cells = is_known ? static_cast<int>((width_ * teams_).constant()) : longest_run;
    keys_ = writer_.declare_shared("keys", Type::i64, {cells});
    find_row();
    if (provably_at_least(longest_run, length_)) {
      sort_short_row();
    } else {
      merge_runs();
    }
    return std::move(schedule_);
  }

private:
  /// Teams past the last row still meet every barrier, and so sort row 0 for nothing.
  void find_row() {
    const Dim count = sort_.shape[0] * runs_;
    const Expr number =
        writer_.define("team", ir::cast(writer_.index_type(), ir::block_index()) * code(teams_) +
                                   ir::thread_index('y'));
    has_row_ = writer_.define("has_row", number < writer_.index(count));
    const Dim own = writer_.define_variable("own", select(has_row_, number, 0), count);
    row_ = floor_div(own, max(runs_, 1));
    own_run_ = writer_.define("own_run", writer_.index(mod(own, max(runs_, 1))));
    first_cell_ = writer_.define("first_cell", ir::thread_index('y') * code(width_));
  }

  Expr code(const Dim& small) {
    return small.is_constant() ? ir::unsigned_literal(Type::u32, small.constant())
                               : writer_.parameter(small, 32);
  }
  Expr key(const Expr& slot) const { return keys_[first_cell_ + slot]; }

  Expr open_shared_loop(const char* stem, const Expr& end) {
    Expr slot = writer_.new_name(stem, Type::u32);
    writer_.open(ir::For{slot, ir::thread_index(), slot < end, slot + code(team_), 1});
    return slot;
  }

  void load(const Expr& run) {
    const Expr slot = open_shared_loop("slot", code(width_));
    const Expr at = writer_.define("at", writer_.index_type(), run * longest_run + slot);
    const Expr loaded = writer_.declare("loaded", Type::i64, constant_code(DType::i64, INT64_MAX));
    writer_.open_if(at < writer_.index(length_));
    const Dim position = row_ * length_ + writer_.variable(at, length_);
    writer_.assign(loaded, ValueWriter(function_, writer_).value(sort_.operands[0], position));
    writer_.close();
    writer_.assign(key(slot), loaded);
    writer_.close();
    writer_.barrier();
  }

  void sort_loaded_run() {
    const Expr size = writer_.new_name("merged", Type::u32);
    writer_.open(ir::For{size, 2, size <= code(width_), size * 2, 1});
    const Expr distance = writer_.new_name("distance", Type::u32);
    writer_.open(ir::For{distance, size / 2, distance > 0, distance / 2, 1});
    const Expr pair = open_shared_loop("pair", code(width_) / 2);
    const Expr low = writer_.define("low", pair * 2 - (pair & (distance - 1)));
    const Expr a = writer_.define("a", key(low));
    const Expr b = writer_.define("b", key(low + distance));
    writer_.open_if(equal(b < a, equal(low & size, 0)));
    writer_.assign(key(low), b);
    writer_.assign(key(low + distance), a);
    writer_.close();
    writer_.close();
    writer_.barrier();
    writer_.close();
    writer_.close();
  }

  /// Gives every thread of a team of the largest size the same answer.
  Expr is_out_of_order() {
    Expr found = writer_.declare("descents", Type::i32, 0);
    const Expr slot = open_shared_loop("slot", longest_run - 1);
    writer_.assign(found, found + (key(slot + 1) < key(slot)));
    writer_.close();
    write_team_total({.size = largest_team, .teams_per_block = 1}, found, Prim::add, DType::i32,
                     writer_);
    return found;
  }

  void store(const Expr& place, const Expr& value) {
    const Expr start = writer_.index(row_ * sort_.shape[1]);
    writer_.open_if(both(has_row_, place < writer_.index(sort_.shape[1])));
    writer_.assign(output_pointer(function_, 0)[start + place], value);
    writer_.close();
  }

  void sort_short_row() {
    load(0);
    sort_loaded_run();
    const Expr slot = open_shared_loop("slot", writer_.index(sort_.shape[1]));
    store(slot, key(slot));
    writer_.close();
  }

  void for_each_own_key(const std::function<void(const Expr&, const Expr&)>& write_body) {
    const Expr k = writer_.open_loop("k", keys_per_thread);
    const Expr slot = writer_.define("slot", k * code(team_) + ir::thread_index());
    // A key comes no earlier in the row than in its run, so most are out of a top-k at once.
    const Expr may_be_kept = both(slot < code(width_), slot < writer_.index(sort_.shape[1]));
    writer_.open_if(both(may_be_kept, own_run_ * longest_run + slot < writer_.index(length_)));
    write_body(k, slot);
    writer_.close();
    writer_.close();
  }

  /// Among equal keys, those of earlier runs come first.
  Expr count_before(const Expr& own, const Expr& is_earlier) {
    const Expr count = writer_.declare("count", Type::u32, 0);
    const auto precedes = [&](const Expr& slot) {
      const Expr other = writer_.define("other", key(slot));
      return select(is_earlier, other <= own, other < own);
    };
    const Expr step = writer_.new_name("step", Type::u32);
    writer_.open(ir::For{step, longest_run / 2, step > 0, step / 2, 1});
    writer_.assign(count, count + select(precedes(count + step - 1), step, 0));
    writer_.close();
    return count + precedes(count);
  }

  void merge_runs() {
    const Expr own = writer_.declare("own_keys", Type::i64, 0, {keys_per_thread});
    const Expr places = writer_.declare("places", writer_.index_type(), 0, {keys_per_thread});
    const Expr runs = writer_.index(runs_);
    const Expr turn = writer_.open_loop("turn", runs, 1);
    const Expr run =
        writer_.define("run", own_run_ + turn - select(own_run_ + turn < runs, 0, runs));
    load(run);
    // A single run may have a smaller team, and is not worth the test.
    const Expr needs_sorting =
        writer_.declare("needs_sorting", Type::boolean, constant_code(DType::boolean, 1));
    writer_.open_if(runs > 1);
    writer_.assign(needs_sorting, is_out_of_order() > 0);
    writer_.close();
    writer_.open_if(needs_sorting);
    sort_loaded_run();
    writer_.close();
    for_each_own_key([&](const Expr& k, const Expr& slot) {
      writer_.open_if(equal(turn, 0));
      writer_.assign(own[k], key(slot));
      writer_.assign(places[k], slot);
      writer_.close();
      writer_.open(ir::If{{}, true});
      const Expr count = count_before(own[k], run < own_run_);
      writer_.assign(places[k], places[k] + count);
      writer_.close();
    });
    writer_.barrier();
    writer_.close();
    for_each_own_key([&](const Expr& k, const Expr&) { store(places[k], own[k]); });
  }

  const Function& function_;
  const Node& sort_;
  const Dim length_, width_, runs_, team_, teams_;
  Schedule schedule_;
  FunctionWriter& writer_;
  Expr keys_, has_row_, own_run_, first_cell_;
  Dim row_;
};

}  // namespace

Schedule schedule_sort(const ScheduleRequest& request) { return SortSchedule(request).run(); }

}  // namespace graphc
