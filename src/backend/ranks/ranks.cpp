#include "backend/ranks/ranks.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <multirung/report.hpp>
#include <new>
#include <stdexcept>
#include <utility>

namespace multirung {
namespace {

constexpr int nobody_failed = INT32_MAX;

/// Takes a rank out to `together` when another has thrown. No handler on the way is to know its type.
struct Abandoned {};

/// An exception, as it passes between ranks.
struct RemoteFailure {
  enum class Kind { bad_input, too_large, out_of_memory, other };

  /// Of the one that is being handled.
  static RemoteFailure current(int rank) {
    try {
      throw;
    } catch (const TooLargeError& error) {
      return {Kind::too_large, error.what()};
    } catch (const std::invalid_argument& error) {
      return {Kind::bad_input, error.what()};
    } catch (const std::bad_alloc&) {
      return {Kind::out_of_memory, ""};
    } catch (const std::exception& error) {
      return {Kind::other, "rank " + std::to_string(rank) + " failed: " + error.what()};
    } catch (...) {
      return {Kind::other, "rank " + std::to_string(rank) + " failed"};
    }
  }

  RemoteFailure() = default;
  RemoteFailure(Kind its_kind, std::string_view message) : kind(its_kind) {
    message.copy(text.data(), text.size() - 1);
  }

  /// From one rank to all, along a binomial tree.
  void broadcast(Courier& courier, int root) {
    const int place = (courier.rank - root + courier.size) % courier.size;
    const auto message = [&](int other) {
      return std::array{Message{(other + root) % courier.size, std::as_writable_bytes(std::span(this, 1))}};
    };
    for (int step = 1; step < courier.size; step *= 2) {
      if (place < step && place + step < courier.size) courier.exchange(message(place + step), {});
      if (place >= step && place < 2 * step) courier.exchange({}, message(place - step));
    }
  }

  [[nodiscard]] std::exception_ptr exception() const {
    if (kind == Kind::too_large) return std::make_exception_ptr(TooLargeError(text.data()));
    if (kind == Kind::bad_input) return std::make_exception_ptr(std::invalid_argument(text.data()));
    if (kind == Kind::out_of_memory) return std::make_exception_ptr(std::bad_alloc());
    return std::make_exception_ptr(std::runtime_error(text.data()));
  }

  Kind kind = Kind::other;
  std::array<char, 2000> text{};
};

}  // namespace

int Communicator::rank() const { return courier_ ? courier_->rank : 0; }

int Communicator::size() const { return courier_ ? courier_->size : 1; }

void Communicator::together(const std::function<void()>& job) const { Ranks(*this).together(job); }

void Communicator::require_same(std::string_view what, std::span<const double> facts) const {
  Ranks(*this).require_same(what, facts);
}

struct Ranks::Record {
  alignas(double) std::array<std::byte, largest_total> value{};
  Index first_failed = nobody_failed;
};

Ranks Ranks::among(std::vector<int> members) const {
  Ranks some = *this;
  const auto found = std::ranges::find(members, own());
  some.place_ = found == members.end() ? -1 : static_cast<int>(found - members.begin());
  some.members_ = std::make_shared<const std::vector<int>>(std::move(members));
  return some;
}

// Recursive doubling. Ranks past the largest power of two hand their terms to a partner, and get the sum from it.
void Ranks::butterfly(Record& record, Add add) const {
  const int count = members_ ? static_cast<int>(members_->size()) : size();
  const int paired = static_cast<int>(std::bit_floor(static_cast<unsigned>(count)));
  Record other;
  const auto message = [&](int place, Record& content) {
    return std::array{Message{members_ ? (*members_)[place] : place, std::as_writable_bytes(std::span(&content, 1))}};
  };
  const auto add_from = [&](int place) {
    if (place < place_) std::swap(record, other);
    record.first_failed = std::min(record.first_failed, other.first_failed);
    if (add != nullptr && record.first_failed == nobody_failed) add(record.value.data(), other.value.data());
  };
  if (count > 1) ++courier_->traffic_.reductions;
  if (place_ >= paired) {
    courier_->exchange(message(place_ - paired, record), message(place_ - paired, other));
    record = other;
    return;
  }
  const bool has_extra = place_ + paired < count;
  if (has_extra) {
    courier_->exchange({}, message(place_ + paired, other));
    add_from(place_ + paired);
  }
  for (int step = 1; step < paired; step *= 2) {
    courier_->exchange(message(place_ ^ step, record), message(place_ ^ step, other));
    add_from(place_ ^ step);
  }
  if (has_extra) courier_->exchange(message(place_ + paired, record), {});
}

void Ranks::reduce(void* value, std::size_t bytes, Add add) const {
  Record record;
  std::copy_n(static_cast<const std::byte*>(value), bytes, record.value.data());
  butterfly(record, add);
  if (record.first_failed != nobody_failed) {
    RemoteFailure failure;
    failure.broadcast(*courier_, static_cast<int>(record.first_failed));
    courier_->failure_ = failure.exception();
    throw Abandoned();
  }
  std::copy_n(record.value.data(), bytes, static_cast<std::byte*>(value));
}

void Ranks::check() const {
  if (courier_ && !courier_->is_steady_) reduce(nullptr, 0, nullptr);
}

void Ranks::fail_together() const {
  if (courier_->failure_) std::rethrow_exception(std::exchange(courier_->failure_, nullptr));
  RemoteFailure failure = RemoteFailure::current(own());
  Record record{.first_failed = own()};
  butterfly(record, nullptr);
  failure.broadcast(*courier_, static_cast<int>(record.first_failed));
  throw;
}

void Ranks::require_same(std::string_view name, std::span<const double> facts) const {
  if (!courier_) return;
  struct Agreement {
    void operator+=(const Agreement& other) { holds = holds && other.holds && digest == other.digest; }

    std::size_t digest;
    bool holds = true;
  };
  const std::string_view bytes(reinterpret_cast<const char*>(facts.data()), facts.size_bytes());
  if (total(Agreement{std::hash<std::string_view>()(bytes)}).holds) return;
  throw std::invalid_argument("the ranks differ in " + std::string(name));
}

Ranks::Steady::Steady(const Ranks& ranks) : courier_(ranks.courier_.get()) {
  ranks.check();
  if (courier_ != nullptr) courier_->is_steady_ = true;
}

Ranks::Steady::~Steady() {
  if (courier_ != nullptr) courier_->is_steady_ = false;
}

std::byte* Ranks::room(Index bytes) const {
  if (std::ssize(courier_->room_) < bytes) courier_->room_.resize(bytes);
  return courier_->room_.data();
}

void Ranks::exchange(std::span<const Message> sends, std::span<const Message> receives) const {
  check();
  for (const Message& message : sends) {
    if (message.rank == own()) continue;
    ++courier_->traffic_.messages;
    courier_->traffic_.bytes += std::ssize(message.bytes);
  }
  if (!sends.empty() || !receives.empty()) courier_->exchange(sends, receives);
}

}  // namespace multirung
