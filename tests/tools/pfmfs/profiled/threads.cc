// Three threads, each in a function whose name must be demangled.
#include "spin.h"

#include <thread>

namespace solver {
template <int Units> __attribute__((noinline)) void relax()
{
    SPIN(Units);
}
} // namespace solver

int main()
{
    std::thread first(solver::relax<250>), second(solver::relax<150>);
    solver::relax<100>();
    first.join();
    second.join();
}
