#include "daemon/beacon/beacon_service.h"

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/protocol.h"
#include "daemon/beacon/beacon_interface.h"
#include "daemon/beacon/beacon_thread.h"
#include "vrfd/replies.h"

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;

constexpr std::size_t kRoundAnswerBytes = kKiB;
constexpr auto kSweepInterval = std::chrono::milliseconds{100};

Answer beacon_refusal(const Error& error) {
  return Answer::refusal(error.kind == ErrorKind::kBadInput ? "io.qeep.Beacon.InvalidRequest"
                                                            : "io.qeep.Beacon.Unavailable",
                         error.message);
}

Answer round_answer(const RoundFile& rounds, std::uint64_t round) {
  const Result<beacon::Json> document = rounds.document(round);
  return document ? Answer::success(*document) : beacon_refusal(document.error());
}

Answer not_yet(const std::string& why) {
  return Answer::refusal("io.qeep.Beacon.NotYet", why + "; wait, or see qeep beacon status");
}

Answer round_not_yet(std::uint64_t round) {
  return not_yet(fmt::format("round {} has not come yet", round));
}

Answer no_more(const BeaconView& view) {
  return beacon_refusal(unavailable("{}; see qeep beacon status", view.dead_end));
}

Result<beacon::Terms> terms_of(const Call& call) {
  beacon::Terms terms{{},
                      call.optional<std::int64_t>("threshold"),
                      call.optional<std::int64_t>("period_ms"),
                      call.optional<std::int64_t>("genesis_ms")};
  for (const auto hex : std::views::split(call.get<std::string>("members"), ',')) {
    if (terms.members.size() > beacon::kMaxMembers) break;
    beacon::Identity& identity = terms.members.emplace_back();
    QEEP_TRY(from_hex({hex.begin(), hex.end()}, identity)
                 .at(fmt::format("member {}", terms.members.size())));
  }
  return terms;
}

using Bidding = std::function<Result<varlink::Json>(beacon::Member&, beacon::Time)>;

// Does an operator's bidding on the beacon's thread.
void post_bidding(Call& call, EventLoop& loop, BeaconThread& thread, Result<Bidding> bidding) {
  if (!call.peer().is_admin()) {
    call.answer(Answer::permission_denied("only root and qeepd's user take part in ceremonies"));
    return;
  }
  if (!bidding) {
    call.answer(beacon_refusal(bidding.error()));
    return;
  }
  const auto answer = std::make_shared<std::optional<Answer>>();
  thread.post(
      [answer, act = *std::move(bidding)](Result<BeaconNode*> node, beacon::Time now) {
        const Result<varlink::Json> reply = node ? act((*node)->member(), now) : node.error();
        *answer = reply ? Answer::success(*reply) : beacon_refusal(reply.error());
      },
      [&loop, answer, late = call.defer(Order::kBarrier, 0)] {
        loop.post([answer, late] { late.give(**answer); });
      });
}

Result<Bidding> proposing(const Call& call) {
  const beacon::Terms terms = QEEP_TRY(terms_of(call));
  return Bidding{[terms](beacon::Member& member, beacon::Time now) -> Result<varlink::Json> {
    const auto id = QEEP_TRY(member.propose(terms, now.unix_ms));
    return varlink::Json{{"proposal", to_hex(id)}};
  }};
}

Result<Bidding> deciding(const Call& call, bool approve) {
  const bool force = call.optional<bool>("force").value_or(false);
  beacon::Bytes32 id{};
  QEEP_TRY(from_hex(call.get<std::string>("id"), id).at("the id"));
  return Bidding{
      [=, user = call.peer().uid](beacon::Member& member, beacon::Time) -> Result<varlink::Json> {
        QEEP_TRY(approve ? member.approve(id)
                         : member.reject(id, force ? beacon::Member::ShareLoss::kAccepted
                                                   : beacon::Member::ShareLoss::kRefused));
        log(Severity::kInfo, "user {} {} the beacon's ceremony {}", user,
            approve ? "approved" : "rejected", to_hex(id));
        return varlink::Json::object();
      }};
}

Answer record_page(const BeaconView& view, std::size_t first) {
  const std::span<const Bytes> rest = std::span{*view.record}.subspan(first);
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < rest.size() && bytes < kMiB / 2;) {
    bytes += rest[count++].size();
  }
  varlink::Json page{{"group", varlink::Json::parse(view.info).at("groupHash")}};
  page.update(beacon::record_document(rest.first(count)));
  page["total"] = view.record->size();
  return Answer::success(page);
}

}  // namespace

BeaconService::BeaconService(const Config& config, varlink::Registry& registry, EventLoop& loop,
                             Workers& workers, Pool& pool, StatusBoard& board)
    : loop_{loop}, workers_{workers} {
  add_methods(registry);
  board.add([this](varlink::Json& status) { report(status); });
  if (!config.beacon) return;
  if (const auto& name = config.beacon->request_group) {
    if (const Result<gid_t> group = find_unix_group(*name)) {
      request_group_ = *group;
    } else {
      board.warn(group.error().at("request_group").message);
    }
  }
  thread_ = std::make_unique<BeaconThread>(*config.beacon, config.state_dir + "/beacon", pool,
                                           [this] { loop_.post([this] { answer_waiters(); }); });
}

BeaconService::~BeaconService() = default;

void BeaconService::add_methods(varlink::Registry& registry) {
  const auto act = [this](Call& call, Result<Bidding> bidding) {
    post_bidding(call, loop_, *thread_, std::move(bidding));
  };
  varlink::Handlers handlers{
      {"GetStatus",
       [this](Call& call) { call.answer(Answer::success_text(thread_->view()->status)); }},
      {"Propose", [act](Call& call) { act(call, proposing(call)); }},
      {"Approve", [act](Call& call) { act(call, deciding(call, true)); }},
      {"Reject", [act](Call& call) { act(call, deciding(call, false)); }},
      {"GetInfo",
       [this](Call& call) {
         if (const auto view = view_with_group(call)) call.answer(Answer::success_text(view->info));
       }},
      {"GetRound", [this](Call& call) { get_round(call); }},
      {"GetRecord", [this](Call& call) { get_record(call); }},
      {"Evaluate", [this](Call& call) { evaluate(call); }}};
  for (auto& [name, handler] : handlers) {
    handler = [this, configured = std::move(handler)](Call& call) {
      if (thread_) {
        configured(call);
        return;
      }
      call.answer(Answer::refusal("io.qeep.Beacon.NotConfigured",
                                  "this daemon has no beacon; add [beacon] to its configuration, "
                                  "and restart it"));
    };
  }
  registry.add(kBeaconDescription, std::move(handlers));
}

void BeaconService::report(varlink::Json& status) const {
  status["beacon"] = nullptr;
  if (!thread_) return;
  const auto whole = varlink::Json::parse(thread_->view()->status);
  for (const char* field : {"name", "step", "summary", "latest", "expected"}) {
    status["beacon"][field] = whole.at(field);
  }
  for (const std::string problem : whole.at("problems")) {
    status["warnings"].push_back("the beacon: " + problem);
  }
}

std::shared_ptr<const BeaconView> BeaconService::view_with_group(Call& call) const {
  auto view = thread_->view();
  if (view->rounds) return view;
  call.answer(view->dead_end.empty() ? not_yet("this member has no group yet") : no_more(*view));
  return nullptr;
}

void BeaconService::get_round(Call& call) {
  const std::optional<Duration> patience = call.patience({});
  const auto view = patience ? view_with_group(call) : nullptr;
  if (!view) return;
  const auto latest = static_cast<std::int64_t>(view->rounds->latest());
  const auto round =
      call.optional<std::int64_t>("round").value_or(std::max<std::int64_t>(latest, 1));
  if (round < 1) {
    call.answer(Answer::invalid_parameter("round", "rounds count from 1"));
  } else if (round <= latest) {
    workers_.submit(call, LoneJob{[view, round] { return round_answer(*view->rounds, round); }},
                    kRoundAnswerBytes);
  } else if (!view->dead_end.empty()) {
    call.answer(no_more(*view));
  } else if (*patience == Duration::zero()) {
    call.answer(round_not_yet(round));
  } else {
    if (waiters_.empty()) sweep_ = loop_.call_at(loop_.now(), [this] { sweep_waiters(); });
    waiters_.emplace(
        round, Waiter{call.defer(Order::kBarrier, kRoundAnswerBytes), loop_.now() + *patience});
  }
}

// The rounds are new, so reading them waits on no disk.
void BeaconService::answer_waiters() {
  const RoundFile& rounds = *thread_->view()->rounds;
  while (!waiters_.empty() && waiters_.begin()->first <= rounds.latest()) {
    const std::uint64_t round = waiters_.begin()->first;
    const Answer answer = round_answer(rounds, round);
    while (const auto waiter = waiters_.extract(round)) waiter.mapped().late.give(answer);
  }
  if (waiters_.empty()) loop_.cancel(sweep_);
}

void BeaconService::sweep_waiters() {
  std::erase_if(waiters_, [this](const auto& entry) {
    const auto& [round, waiter] = entry;
    const bool over = waiter.deadline <= loop_.now();
    if (over) waiter.late.give(round_not_yet(round));
    return over || waiter.late.abandoned();
  });
  if (waiters_.empty()) return;
  sweep_ = loop_.call_at(loop_.now() + kSweepInterval, [this] { sweep_waiters(); });
}

void BeaconService::get_record(Call& call) {
  const auto view = view_with_group(call);
  if (!view) return;
  const std::size_t first = call.optional<std::int64_t>("first").value_or(0);
  if (first > view->record->size()) {
    call.answer(Answer::invalid_parameter("first", "the record has fewer messages"));
    return;
  }
  workers_.submit(call, LoneJob{[view, first] { return record_page(*view, first); }}, 2 * kMiB);
}

void BeaconService::evaluate(Call& call) {
  if (!call.peer().may_act_as(request_group_)) {
    call.answer(Answer::permission_denied(
        "the group evaluates inputs for root, qeepd's user and the beacon's request_group"));
    return;
  }
  const std::optional<Duration> patience = call.patience(kDefaultWait);
  const auto view = patience ? view_with_group(call) : nullptr;
  if (!view) return;
  const Result<Bytes> input = from_hex(call.get<std::string>("input")).at("input");
  if (!input) {
    call.answer(Answer::invalid_parameter("input", input.error().message));
    return;
  }
  const auto done =
      [&loop = loop_, view, input = *input,
       late = call.defer(Order::kBarrier, input->size())](const Result<beacon::Evaluation>& made) {
        const Answer answer =
            made ? Answer::success_text(proof_json(view->rounds->chain().public_key(), input,
                                                   {ShortBytes<81>{made->proof}, made->output}))
                 : beacon_refusal(made.error());
        loop.post([late, answer] { late.give(answer); });
      };
  thread_->post([done, input = *input, patience](Result<BeaconNode*> node, beacon::Time now) {
    if (!node) {
      done(node.error());
    } else if (beacon::Producer* producer = (*node)->producer()) {
      producer->evaluate(input, now.steady + *patience, done, now);
    } else {
      done(unavailable("this member has left the group; ask one that is in it"));
    }
  });
}

}  // namespace qeep
