#include <cstdio>

#include <embedded.hpp>

#include "run_answer.hpp"

int main() {
  const cujit::Device device{0};
  std::printf("embedded: %d %d\n",
              run_answer(embedded::answer_cu().kernel(device, "answer<int, 0>")),
              run_answer(embedded::_9_o_dd___x_____cu().kernel(device, "answer")));
}
