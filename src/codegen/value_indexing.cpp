// The part of ValueWriter whose path depends on the data: checks, searches and scatters.

#include <fmt/core.h>

#include <cstdint>

#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "kernel/index_map.h"

namespace graphc {
namespace {

/// A token that is repeated often makes a long loop, which needs several loads in flight.
constexpr int items_in_flight = 4;

}  // namespace

Expr ValueWriter::checked(NodeId id, const Dim& position) {
  const Node& check = node(id);
  const Expr index = value(check.operands[0], position);
  const Expr extent = value(check.operands[1], position);
  const Expr is_outside = writer_.define("is_outside", either(index < 0, index >= extent));
  if (check.bits > 0) {
    const Expr flag(
        {.type = ir::Type::i32, .text = fmt::format("out{}", check.bits), .is_pointer = true});
    open_for({{}, is_outside->level != Level::shared}, ir::If{is_outside});
    writer_.assign(flag[0], 1);
    writer_.close();
  }
  return writer_.define(fmt::format("v{}", id), ir::Type::i64, select(is_outside, 0, index));
}

Expr ValueWriter::searched(NodeId id, const Dim& position) {
  const Node& search = node(id);
  const Dim& length = node(search.operands[0]).shape[1];
  const Expr wanted = value(search.operands[1], position);
  const Slot below = declare_slot(id, position, true, 0);
  const Expr span = writer_.new_name("span", writer_.index_type());
  open_for(below, ir::For{span, writer_.index(length), span > 0, span / 2, 1});
  const Dim probe = writer_.define_variable("probe", below.code + span / 2, length);
  const Expr found =
      value(search.operands[0], coordinate(position, search.shape, 0) * length + probe);
  writer_.assign(below.code, below.code + select(found < wanted, span - span / 2, 0));
  writer_.close();
  return below.code;
}

/// Place k holds the least element that more than k others do not exceed.
Expr ValueWriter::serial_sort(NodeId id, const Dim& position) {
  const Node& sort = node(id);
  const Dim& length = node(sort.operands[0]).shape[1];
  const Dim row_start = coordinate(position, sort.shape, 0) * length;
  const Slot least = declare_slot(id, position, true, constant_code(DType::i64, INT64_MAX));
  const Expr own = value(sort.operands[0], row_start + open_steps(least, length, length, false));
  const Expr count = writer_.declare("count", writer_.index_type(), 0);
  const Expr other = value(sort.operands[0], row_start + open_steps({}, length, length, false));
  writer_.assign(count, count + (other <= own));
  writer_.close();
  const Expr place = writer_.index(coordinate(position, sort.shape, 1));
  writer_.assign(least.code, select(both(count > place, own < least.code), own, least.code));
  writer_.close();
  return least.code;
}

ValueWriter::ItemRange ValueWriter::items_at(const Node& scatter, const Dim& position) {
  const NodeId ends = scatter.operands[2];
  const Dim& layers = scatter.shape[1];
  const Dim layer = coordinate(position, scatter.shape, 1);
  const Dim first_layer = coordinate(position, scatter.shape, 0) * layers;
  const Expr count = writer_.index(node(scatter.operands[1]).shape[1]);

  const Expr own = value(ends, first_layer + layer);
  const Expr end = writer_.define("end", writer_.index_type(),
                                  select(own < 0, 0, select(own < count, own, count)));
  const Expr at = writer_.index(layer);
  const Dim previous = writer_.define_variable("previous", select(at > 0, at - 1, 0), layers);
  const Expr before = value(ends, first_layer + previous);
  return {
      writer_.define("first", writer_.index_type(), select(both(at > 0, before > 0), before, 0)),
      end};
}

Expr ValueWriter::item_at(const Node& scatter, const Dim& position, const Dim& item) {
  const Dim& count = node(scatter.operands[1]).shape[1];
  const Dim layer = coordinate(position, scatter.shape, 0) * count + item;
  return value(scatter.operands[1],
               layer * scatter.shape[2] + coordinate(position, scatter.shape, 2));
}

void ValueWriter::store_change(size_t output, const Node& change, const Dim& position) {
  const NodeId news = change.operands[1];
  if (change.prim == Prim::insert) {
    Node region = change;
    region.shape = node(news).shape;
    const Dim place = slice_position(region, position);
    write_out(output, place, value(news, position));
    return;
  }
  const auto [first, end] = items_at(change, position);
  writer_.open_if(first < end, writer_.scope().lanes);
  const Dim last = writer_.define_variable("last", end - 1, node(news).shape[1]);
  write_out(output, position, item_at(change, position, last));
  writer_.close();
}

Expr ValueWriter::scattered(NodeId id, const Dim& long_position) {
  const Node& scatter = node(id);
  const Dim position = shortened(id, long_position);
  const Dim& count = node(scatter.operands[1]).shape[1];
  const auto [first, end] = items_at(scatter, position);
  const bool lanes_differ = first->level != Level::shared || end->level != Level::shared;
  const Slot slot = declare_slot(id, position, lanes_differ, value(scatter.operands[0], position));
  if (scatter.prim == Prim::scatter_last) {
    open_for(slot, ir::If{first < end});
    writer_.assign(slot.code,
                   item_at(scatter, position, writer_.define_variable("last", end - 1, count)));
  } else {
    const Expr step = writer_.new_name("step", writer_.index_type());
    open_for(slot, ir::For{step, first, step < end, step + 1, count == 1 ? 1 : items_in_flight});
    const Expr item = item_at(scatter, position, writer_.variable(step, count));
    writer_.assign(slot.code,
                   arithmetic_code(combiner_of(scatter.prim), scatter.dtype, {slot.code, item}));
  }
  writer_.close();
  return slot.code;
}

}  // namespace graphc
