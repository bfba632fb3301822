#include "federated/federation.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "federated/refuse.hpp"

namespace multirung::federated {
namespace {

/// The texts of all ranks, one after another.
std::string united(const Ranks& ranks, const std::string& own) {
  const std::vector<char> all = ranks.unite(std::vector(own.begin(), own.end()));
  return {all.begin(), all.end()};
}

Message message_of(int rank, double* first, Index count) {
  return {rank, std::as_writable_bytes(std::span(first, count))};
}

}  // namespace

Federation::Federation(const std::vector<Member>& own, const Options& options)
    : team_(options.threads, nullptr, {}, Ranks(options.ranks)), clients_(own.size()) {
  const Ranks& ranks = team_.ranks();
  std::ostringstream told;
  told.precision(17);
  for (const Member& member : own) {
    if (!(member.weight > 0 && std::isfinite(member.weight)))
      refuse("a weight is ", member.weight, "; it must be positive");
    told << ranks.own() << ' ' << member.weight << ' ' << std::quoted(member.name) << std::quoted(member.description);
  }
  std::istringstream heard(united(ranks, told.str()));
  double total = 0;
  Index introductions = 0;
  for (Member member{};
       heard >> member.rank >> member.weight >> std::quoted(member.name) >> std::quoted(member.description);) {
    introductions += Index{sizeof(double)} + std::ssize(member.name) + std::ssize(member.description);
    if (member.name.empty()) member.name = sentence("client ", members_.size());
    if (member.rank < ranks.own()) ++first_;
    total += member.weight;
    members_.push_back(member);
  }
  if (members_.empty()) refuse("there are no clients");
  for (Member& member : members_) member.weight /= total;
  for (Index place = 0; place < std::ssize(own); ++place) clients_[place].place = place;
  rounds_ = 1;
  bytes_ = (1 + std::ssize(members_)) * introductions;
}

void Federation::each(FunctionRef<void(Client&)> job) {
  Strings failures(clients_.size());
  const auto attempt = [&](Index place, int /*thread*/) {
    try {
      job(clients_[place]);
    } catch (const std::exception& error) {
      failures[place] = sentence(members_[first_ + place].name, " failed: ", error.what(), '\n');
    }
  };
  // Waking a thread takes as long as some ten thousand multiplications.
  double cost = 0;
  for (const Client& client : clients_) cost += client.term ? static_cast<double>(client.term->cost()) : INFINITY;
  (cost > 2e5 ? team_ : Team(1)).deal(own(), attempt);

  const auto failure = std::ranges::find_if_not(failures, &std::string::empty);
  if (!team_.ranks().any(failure != failures.end())) return;
  std::string message = united(team_.ranks(), failure != failures.end() ? *failure : "");
  message.pop_back();
  throw ClientFailure(message);
}

Vector Federation::mean(Index length, FunctionRef<void(Client&, Letter&)> write) {
  const bool is_server = team_.ranks().own() == 0;
  letters_.resize(length, is_server ? std::ssize(members_) : own());
  each([&](Client& client) {
    Letter letter = letters_.col(client.place).setZero();
    write(client, letter);
  });
  if (team_.ranks().are_several()) collect_letters();
  Vector sum = Vector::Zero(length);
  for (Index j = 0; is_server && j < letters_.cols(); ++j) sum += members_[j].weight * letters_.col(j);
  if (team_.ranks().are_several()) broadcast(sum);
  count_round(length);
  return sum;
}

double Federation::greatest(FunctionRef<double(Client&)> measure) {
  std::vector<double> values(own() + 1, -INFINITY);
  each([&](Client& client) { values[client.place] = measure(client); });
  count_round(1);
  return team_.ranks().most(std::ranges::max(values));
}

void Federation::count_round(Index length) {
  ++rounds_;
  bytes_ += 2 * std::ssize(members_) * length * Index{sizeof(double)};
}

void Federation::collect_letters() {
  const Ranks& ranks = team_.ranks();
  const bool is_server = ranks.own() == 0;
  std::vector<Message> letters;
  for (Index j = is_server ? own() : 0; j < letters_.cols(); ++j) {
    letters.push_back(message_of(is_server ? members_[j].rank : 0, letters_.col(j).data(), letters_.rows()));
  }
  is_server ? ranks.exchange({}, letters) : ranks.exchange(letters, {});
}

void Federation::broadcast(Vector& sum) const {
  const Ranks& ranks = team_.ranks();
  if (ranks.own() > 0) return ranks.exchange({}, std::array{message_of(0, sum.data(), sum.size())});
  std::vector<Message> copies;
  for (int rank = 1; rank < ranks.size(); ++rank) copies.push_back(message_of(rank, sum.data(), sum.size()));
  ranks.exchange(copies, {});
}

}  // namespace multirung::federated
