// From HTTP's bytes through either API to a broker. $R stands for the latest receipt.

#include "routed_broker.h"
#include "target.h"

using namespace sluice;

namespace {

void fuzz_actions(std::string_view input) {
  RoutedBroker server;
  std::string receipt;
  for (const std::string& piece : split_pieces(input)) {
    const std::string answer = server.ask(absl::StrReplaceAll(piece, {{"$R", receipt}}));
    for (const char* member : {R"("ReceiptHandle":")", R"("receipt":")"}) {
      receipt = text_between(answer, member, '"', receipt);
    }
  }
}

const FuzzTarget actions_target("actions", fuzz_actions);

}  // namespace
