#include "sim/check/race/cluster_races.hpp"

namespace cujit::sim::check {
namespace {

unsigned flags_of(AccessKind kind) {
  return (kind != AccessKind::write ? unsigned{Stamp::reads} : 0U) |
         (kind != AccessKind::read ? unsigned{Stamp::writes} : 0U);
}

unsigned flags_of(const AsyncAccess& access) {
  return flags_of(access.kind) |
         (access.kind == AccessKind::atomic ? unsigned{Stamp::is_strong} : 0U);
}

}  // namespace

Stamp ClusterRaces::stamp_of(unsigned thread, std::uint32_t location, unsigned flags,
                             unsigned size) const {
  return {index_,
          static_cast<std::uint16_t>(thread),
          static_cast<std::uint8_t>(flags),
          static_cast<std::uint8_t>(size),
          order.now(),
          location};
}

unsigned ClusterRaces::scope_flag(Scope scope) const {
  return scope == Scope::block     ? unsigned{Stamp::in_block}
         : scope == Scope::cluster ? unsigned{Stamp::in_cluster}
                                   : 0U;
}

unsigned ClusterRaces::strong_flags(std::uint32_t location, const Access& access) const {
  const bool is_volatile = access.ordering == Ordering::volatile_;
  const bool is_private = access.space == Space::shared && launch_.shape.blocks == 1;
  unsigned flags = Stamp::is_strong;
  if (is_volatile) flags |= Stamp::is_volatile;
  if (!is_volatile && !is_private) flags |= scope_flag(access.scope);
  if (!launch_.roles.has_volatile()) return flags;
  if (access.kind == AccessKind::write) return is_volatile ? flags | Stamp::is_data : flags;
  const Role role = launch_.roles.of(location);
  if (is_volatile ? role <= Role::data : role == Role::blind) flags |= Stamp::is_data;
  if (role >= (is_volatile ? Role::poll : Role::test)) flags |= Stamp::listens;
  return flags;
}

void ClusterRaces::synchronize(Group group, std::uint32_t location, const Access& access,
                               unsigned owner) {
  order.synchronize_through(group, access, owner);
  if (access.kind == AccessKind::read) return;
  // So that a flag's time tells what was written before it.
  if (launch_.roles.has_volatile()) order.tick();
  if (access.space == Space::shared && launch_.shape.blocks == 1) return;
  if (access.ordering >= Ordering::release) {
    narrow_fence_ = stamp_of(group.warp * warp_size + first_lane(group.lanes), location,
                             scope_flag(access.scope), 0);
  }
  if (narrow_fence_.flags != 0) launch_.narrow_fences[index_] = narrow_fence_;
}

void ClusterRaces::access(unsigned warp, std::uint32_t location, const Access& access, Shape shape,
                          const Target& target) {
  const bool is_strong = access.ordering != Ordering::weak;
  const Stamp stamp = stamp_of(
      warp * warp_size, location,
      flags_of(access.kind) | (is_strong ? strong_flags(location, access) : 0), access.size);
  if (is_strong && launch_.roles.has_volatile())
    follow_volatiles(stamp, access, shape.lanes, target);
  AccessJudge judge{launch_, order, volatiles_, shape.lanes, access, target.owner, target.labels};
  const Touch touch{stamp, order.horizon(warp, shape.lanes), shape.lanes, shape.is_row};
  if (target.aside != nullptr) target.aside->add(touch, access.addresses, judge);
  target.shadow.add(touch, access.addresses, judge);
}

void ClusterRaces::follow_volatiles(Stamp stamp, const Access& access, LaneMask lanes,
                                    const Target& target) {
  const bool polls = stamp.has(Stamp::listens) && launch_.roles.of(stamp.location) >= Role::poll;
  if (!polls && !volatiles_.has_locks()) return;
  const auto meet = [&](const LockedAccess& earlier, const LockedAccess& own) {
    const unsigned distance = launch_.distance(earlier.stamp, own.stamp);
    if (earlier.fenced > distance && own.fenced > distance) return;
    const auto& [unfenced, other] =
        own.fenced > distance ? std::tie(earlier, own) : std::tie(own, earlier);
    constexpr const char* summary = "a lock is taken with no fence that reaches its other holders";
    launch_.findings.add({summary, unfenced.stamp.location, 0}, [&, &a = unfenced, &b = other] {
      return Finding{Check::race, summary, "", {launch_.party(a.stamp), launch_.party(b.stamp)}};
    });
  };
  const unsigned first = stamp.thread;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t word = word_key(access.space, target.owner, access.addresses[lane]);
    stamp.thread = static_cast<std::uint16_t>(first + lane);
    if (polls) {
      for (unsigned offset = 0; offset < access.size; offset += 4) volatiles_.poll(word + offset);
      if (launch_.roles.of(stamp.location) != Role::lock) return;
      volatiles_.take_lock(stamp.thread, word);
      if (access.ordering >= Ordering::acquire)
        volatiles_.fence(stamp.thread, order.reach_of(access.scope));
      return;
    }
    if (stamp.has(Stamp::is_volatile)) volatiles_.access(stamp, word);
    if (access.kind == AccessKind::write || access.overwrites)
      volatiles_.store(stamp.thread, word, meet);
  });
}

void ClusterRaces::fence(Group group, std::uint32_t location, Ordering ordering, Scope scope) {
  const unsigned first = group.warp * warp_size;
  for_each_lane(volatiles_.has_locks() ? group.lanes : 0,
                [&](unsigned lane) { volatiles_.fence(first + lane, order.reach_of(scope)); });
  if (ordering == Ordering::acquire) return;
  order.fence(group.warp, group.lanes, order.reach_of(scope));
  narrow_fence_ = stamp_of(first + first_lane(group.lanes), location, scope_flag(scope), 0);
}

ClusterRaces::Barrier& ClusterRaces::barrier_at(unsigned owner, std::uint32_t address) {
  const std::uint64_t key =
      std::uint64_t{address != PhaseBarrier::of_cluster ? owner : 0} << 32U | address;
  if (last_barrier_.first != key) last_barrier_ = {key, &barriers_[key]};
  return *last_barrier_.second;
}

void ClusterRaces::initialize(Group group, std::uint32_t location, unsigned owner,
                              std::uint32_t address) {
  Barrier& barrier = barrier_at(owner, address);
  barrier = {
      {.arrived = {}, .completed = {}, .agent = barrier.phases.agent},
      stamp_of(group.warp * warp_size + first_lane(group.lanes), location, Stamp::writes, 8)};
}

ClusterOrder::Phases& ClusterRaces::use(Group group, std::uint32_t location, unsigned owner,
                                        std::uint32_t address, std::span<const Label> labels) {
  Barrier& barrier = barrier_at(owner, address);
  const Stamp& old = barrier.initialization;
  const Stamp now =
      stamp_of(group.warp * warp_size + first_lane(group.lanes), location, Stamp::reads, 8);
  if (old.flags == 0 || order.horizon(group.warp, group.lanes).orders(old, now) ||
      order.orders(old, now))
    return barrier.phases;
  constexpr const char* summary = "an mbarrier is used with no order after its initialisation";
  launch_.findings.add({summary, old.location, location}, [&] {
    return Finding{Check::race,
                   summary,
                   label_at(labels, address).describe(address),
                   {launch_.party("use", now), launch_.party("initialisation", old)}};
  });
  return barrier.phases;
}

void ClusterRaces::issue(unsigned warp, std::uint32_t location, const AsyncAccess& access,
                         const AsyncAccess::Range& range, const Target& target) {
  const Access plain{.space = access.space, .kind = access.kind};
  const LaneMask lanes = lane_bit[range.lane];
  AccessJudge judge{launch_, order, volatiles_, lanes, plain, target.owner, target.labels};
  const Stamp stamp =
      stamp_of(warp * warp_size + range.lane, location, flags_of(access), Stamp::asynchronous);
  for (RaceShadow* const shadow : {target.aside, &target.shadow}) {
    if (shadow != nullptr)
      shadow->add_range(stamp, order.horizon(warp, lanes), range.address, range.bytes, &judge);
  }
}

void ClusterRaces::finish(unsigned warp, std::uint32_t location, const AsyncAccess& access,
                          const AsyncAccess::Range& range, RaceShadow& shadow) {
  const bool is_agent = warp >= launch_.shape.warps();
  shadow.add_range(stamp_of(warp * warp_size + (is_agent ? 0 : range.lane), location,
                            flags_of(access), Stamp::asynchronous),
                   is_agent ? Horizon{} : order.horizon(warp, lane_bit[range.lane]), range.address,
                   range.bytes, nullptr);
}

void ClusterRaces::pass_dependency(Group group) {
  Dependency& own = dependencies_[group.warp];
  own.passed |= group.lanes;
  if (own.first_wait.flags == 0)
    own.first_wait = stamp_of(group.warp * warp_size + first_lane(group.lanes), 0, Stamp::reads, 0);
}

bool ClusterRaces::follow_dependency(unsigned warp, LaneMask lanes) {
  LaneMask& passed = dependencies_[warp].passed;
  for (LaneMask left = lanes & ~passed; left != 0; left &= left - 1) {
    const Stamp now = stamp_of(warp * warp_size + first_lane(left), 0, Stamp::reads, 0);
    const auto is_before = [&](const auto& entry) {
      const Stamp& wait = entry.second.first_wait;
      return wait.flags != 0 &&
             (order.horizon(warp, lanes).orders(wait, now) || order.orders(wait, now));
    };
    if (std::ranges::none_of(dependencies_, is_before)) return false;
    passed |= lane_bit[first_lane(left)];
  }
  return true;
}

}  // namespace cujit::sim::check
