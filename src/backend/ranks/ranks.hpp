// The processes that share some work. With only one, all of this does nothing.
//
// A rank may throw at any time, and the others must not wait for it. So all that they do together begins with a
// reduction of one fixed size, which carries a flag. A rank that has thrown joins the next one from `together`, with
// the flag set, and then the others throw too. Only a cycle, in which nothing can throw, goes without these checks.
#pragma once

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "backend/function_ref.hpp"
#include "backend/ranks/courier.hpp"

namespace multirung {

/// Numbers whose total is the greatest of them.
struct Most {
  void operator+=(Most other) { value = std::max(value, other.value); }

  double value;
};

/// What each of some ranks is sent, or has sent.
template <class T>
using Parcels = std::map<int, std::vector<T>>;

class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(const Communicator& all) : courier_(all.size() > 1 ? all.courier() : nullptr) {}

  [[nodiscard]] bool are_several() const { return courier_ != nullptr; }
  [[nodiscard]] int own() const { return courier_ ? courier_->rank : 0; }
  [[nodiscard]] int size() const { return courier_ ? courier_->size : 1; }
  [[nodiscard]] int on_machine() const { return courier_ ? courier_->ranks_on_machine : 1; }
  [[nodiscard]] Traffic traffic() const { return courier_ ? courier_->traffic_ : Traffic{}; }

  /// The same, but that totals are taken among these ranks alone. Others keep their own part. It serves only in a
  /// steady scope.
  [[nodiscard]] Ranks among(std::vector<int> members) const;

  /// Adds up with +=. Every rank gets the same bits.
  template <class T>
  [[nodiscard]] T total(T part) const {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= largest_total);
    if (!courier_ || place_ < 0) return part;
    reduce(&part, sizeof part,
           [](void* sum, const void* term) { *static_cast<T*>(sum) += *static_cast<const T*>(term); });
    return part;
  }

  [[nodiscard]] double most(double own_value) const { return total(Most{own_value}).value; }
  [[nodiscard]] double least(double own_value) const { return -most(-own_value); }
  [[nodiscard]] bool any(bool holds) const { return total(holds ? 1 : 0) > 0; }

  /// Throws if another rank has.
  void check() const;

  /// Refuses what the ranks were not given alike. `facts` sum it up.
  void require_same(std::string_view name, std::span<const double> facts) const;

  /// Runs a job that all ranks are given. If it throws on any, this throws on all.
  template <class Job>
  auto together(const Job& job) const {
    if (!courier_) return job();
    check();  // What was thrown outside this call must go to the one outside it.
    try {
      if constexpr (std::is_void_v<decltype(job())>) {
        job();
        return check();
      } else {
        auto result = job();
        check();
        return result;
      }
    } catch (...) {
      fail_together();
    }
  }

  /// While it lives nothing may throw, and exchanges involve only those who exchange.
  class Steady {
   public:
    explicit Steady(const Ranks& ranks);
    ~Steady();
    Steady(const Steady&) = delete;
    Steady& operator=(const Steady&) = delete;

   private:
    Courier* courier_;
  };

  /// For the messages of one exchange.
  [[nodiscard]] std::byte* room(Index bytes) const;
  void exchange(std::span<const Message> sends, std::span<const Message> receives) const;

  /// By rank.
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& part) const {
    return all_to_all(std::vector<T>(size(), part));
  }

  /// Returns what was addressed to this rank.
  template <class T>
  [[nodiscard]] Parcels<T> deliver(Parcels<T> sent) const {
    if (!courier_) return sent;
    std::vector<Index> counts(size());
    for (const auto& [rank, values] : sent) counts[rank] = std::ssize(values);
    counts = all_to_all(counts);
    Parcels<T> received;
    for (int rank = 0; rank < size(); ++rank) {
      if (counts[rank] > 0) received[rank].resize(counts[rank]);
    }
    exchange(messages_of(sent), messages_of(received));
    return received;
  }

  /// Gives every rank the union of their lists. `merge(list, other)` adds a later rank's to an earlier one's.
  template <class T, class Merge>
  [[nodiscard]] std::vector<T> unite(std::vector<T> list, const Merge& merge) const {
    const auto pass = [&](bool sends, int to) { return deliver(sends ? Parcels<T>{{to, list}} : Parcels<T>{}); };
    int step = 1;
    for (; step < size(); step *= 2) {
      for (const auto& [rank, other] : pass(own() % (2 * step) == step, own() - step)) merge(list, other);
    }
    for (step /= 2; step > 0; step /= 2) {
      for (auto& [rank, all] : pass(own() % (2 * step) == 0 && own() + step < size(), own() + step)) list = all;
    }
    return list;
  }

  /// The same, one list after another.
  template <class T>
  [[nodiscard]] std::vector<T> unite(std::vector<T> list) const {
    return unite(std::move(list),
                 [](auto& all, const auto& other) { all.insert(all.end(), other.begin(), other.end()); });
  }

 private:
  static constexpr std::size_t largest_total = 120;
  using Add = void (*)(void*, const void*);
  struct Record;

  void reduce(void* value, std::size_t bytes, Add add) const;
  void butterfly(Record& record, Add add) const;
  /// In a handler.
  [[noreturn]] void fail_together() const;

  template <class T>
  [[nodiscard]] std::vector<T> all_to_all(const std::vector<T>& from) const {
    if (!courier_) return from;
    std::vector<T> to(from.size());
    check();
    courier_->all_to_all(std::as_bytes(std::span(from)), std::as_writable_bytes(std::span(to)));
    return to;
  }

  template <class T>
  static std::vector<Message> messages_of(Parcels<T>& parcels) {
    std::vector<Message> messages;
    for (auto& [rank, values] : parcels) {
      if (!values.empty()) messages.push_back({rank, std::as_writable_bytes(std::span(values))});
    }
    return messages;
  }

  std::shared_ptr<Courier> courier_;
  /// Null for all.
  std::shared_ptr<const std::vector<int>> members_;
  int place_ = own();
};

}  // namespace multirung
