// The only file of the library that knows MPI.
#include <stdexcept>

#include "backend/ranks/courier.hpp"

#ifdef MULTIRUNG_MPI
#include <mpi.h>

#include <algorithm>
#endif

namespace multirung {

#ifdef MULTIRUNG_MPI

namespace {

int ask(int (*query)(MPI_Comm, int*), MPI_Comm ranks) {
  int answer = 0;
  query(ranks, &answer);
  return answer;
}

bool is_running() {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

int count_on_machine(MPI_Comm ranks) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  const int count = ask(MPI_Comm_size, machine);
  MPI_Comm_free(&machine);
  return count;
}

class MpiCourier final : public Courier {
 public:
  explicit MpiCourier(MPI_Comm given)
      : Courier(ask(MPI_Comm_rank, given), ask(MPI_Comm_size, given), count_on_machine(given)) {
    MPI_Comm_dup(given, &ranks_);
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
  }
  MpiCourier(const MpiCourier&) = delete;
  MpiCourier& operator=(const MpiCourier&) = delete;
  ~MpiCourier() override {
    if (is_running()) MPI_Comm_free(&ranks_);
  }

  void exchange(std::span<const Message> sends, std::span<const Message> receives) override {
    requests_.clear();
    for (const Message& message : receives) start(MPI_Irecv, message);
    for (const Message& message : sends) start(MPI_Isend, message);
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  void all_to_all(std::span<const std::byte> from, std::span<std::byte> to) override {
    const int part = static_cast<int>(from.size() / size);
    MPI_Alltoall(from.data(), part, MPI_BYTE, to.data(), part, MPI_BYTE, ranks_);
  }

 private:
  /// In pieces, since MPI counts in 32 bits.
  template <class Start>
  void start(Start send_or_receive, const Message& message) {
    constexpr std::size_t longest = std::size_t{1} << 30;
    for (std::size_t first = 0; first < message.bytes.size(); first += longest) {
      const int count = static_cast<int>(std::min(longest, message.bytes.size() - first));
      send_or_receive(&message.bytes[first], count, MPI_BYTE, message.rank, 0, ranks_, &requests_.emplace_back());
    }
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};

}  // namespace

Communicator Communicator::from_mpi(int fortran_handle) {
  if (!is_running()) {
    throw std::invalid_argument("MPI is not running; start it first, and use the MPI that multirung was built with");
  }
  MPI_Comm given = MPI_Comm_f2c(fortran_handle);
  if (given == MPI_COMM_NULL || given == MPI_Comm{}) throw std::invalid_argument("the communicator is null");
  return Communicator(std::make_shared<MpiCourier>(given));
}

#else

Communicator Communicator::from_mpi(int /*fortran_handle*/) {
  throw std::invalid_argument("this multirung was built without MPI; build it with -DMULTIRUNG_MPI=ON");
}

#endif

}  // namespace multirung
