// The clients, and all that passes between them. Every rank plays the server alike, from sums that all receive.
#pragma once

#include <memory>
#include <multirung/federated.hpp>

#include "backend/team.hpp"
#include "federated/term.hpp"

namespace multirung::federated {

/// What a client sends. It starts as zeros.
using Letter = Eigen::Ref<Vector>;

struct Client {
  [[nodiscard]] Vector restricted(const Vector& theta) const { return theta(indices()); }
  /// Sets the client's coordinates of a vector of the model's size.
  void extend(const Vector& own, Letter all) const { all(indices()) = own; }
  [[nodiscard]] Eigen::Map<const Eigen::ArrayX<Index>> indices() const { return {support.data(), std::ssize(support)}; }

  /// Among this rank's clients.
  Index place = 0;
  std::unique_ptr<Term> term{};
  /// The coordinates of theta that the term depends on.
  std::vector<Index> support{};
};

/// Thrown on every rank.
struct ClientFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Federation {
 public:
  struct Member {
    /// For messages. By default its number.
    std::string name;
    double weight;
    /// What it tells the others of itself.
    std::string description{};
    int rank = 0;
  };

  /// The first round, in which the members introduce themselves.
  Federation(const std::vector<Member>& own, const Options& options);

  /// Those of all ranks, in their order. Their weights add up to 1.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  /// The place among them of this rank's first client.
  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] Index own() const { return std::ssize(clients_); }
  [[nodiscard]] Index rounds() const { return rounds_; }
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// Work that needs no messages.
  void each(FunctionRef<void(Client&)> job);
  /// A round: the weighted mean of what the clients write. It is added up in their order, wherever they are.
  Vector mean(Index length, FunctionRef<void(Client&, Letter&)> write);
  /// A round.
  double greatest(FunctionRef<double(Client&)> measure);

 private:
  void count_round(Index length);
  void collect_letters();
  void broadcast(Vector& sum) const;

  Team team_;
  std::vector<Member> members_;
  std::vector<Client> clients_;
  Index first_ = 0;
  /// A column for each of this rank's clients, and on the first rank for all others too.
  Eigen::MatrixXd letters_;
  Index rounds_ = 0;
  Index bytes_ = 0;
};

}  // namespace multirung::federated
