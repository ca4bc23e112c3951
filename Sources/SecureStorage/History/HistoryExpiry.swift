/// Removes old versions when their time is up: when the store is opened, and once an hour while it is open.
final class HistoryExpiry: Sendable {
  private struct State {
    weak var opened: OpenStore?
    var timer: ClockTimer?
  }

  private static let interval: Duration = .seconds(3600)
  /// Versions looked at in one transaction, which keeps other writers' wait short.
  private static let batchCount: Int = 2000

  private let state: Locked<State> = Locked(State())

  func attach(to opened: OpenStore) { state.withLock { $0.opened = opened } }

  func stop() { state.withLock { $0 = State() } }

  /// Sets the timer, unless it runs.
  func start() {
    state.withLock { state in
      guard state.timer == nil else { return }
      state.timer = state.opened?.options.clock.schedule(after: Self.interval) { [weak self] in
        self?.state.withLock { $0.timer = nil }
        self?.runIfDue(waiting: nil)
      }
    }
  }

  func runIfDue(waiting wait: Duration?) {
    guard let opened = state.withLock({ $0.opened }) else { return }
    opened.database.warnIfFails("Old versions whose time is up remain for now.") {
      do {
        let retention = try opened.database.read {
          $0.position.format > 1 ? try opened.retention.retention(in: $0) : nil
        }
        guard let retention, !retention.isEmpty else { return }
        start()
        let passed = retention.time(by: opened.options.clock).latest &- (retention.time?.latest ?? 0)
        if Duration.milliseconds(passed) >= Self.interval / 2 { try Self.run(on: opened, waiting: wait) }
      } catch  where error.has(.busy) || error.has(.locked) || error.has(.closed) {}
    }
  }

  /// Returns how many versions it removed.
  @discardableResult
  static func run(on opened: OpenStore, waiting wait: Duration? = nil) throws -> Int {
    var (start, count): (Bytes?, Int) = ([], 0)
    while let from = start {
      start = try opened.database.write(waiting: wait) { transaction in
        let (retention, clock) = (try opened.retention.retention(in: transaction), opened.options.clock)
        let batch = try transaction.catalog.items(withPrefix: [Keyspaces.history.number], from: from)
          .compactMap { try Address(catalogKey: $0.key).flatMap(transaction.base.catalog.entity) }.take(
            batchCount)
        let expired = batch.compactMap(OldVersion.init).filter { retention.hasExpired($0, by: clock) }
        for version in expired { try transaction.delete(version.entity.address) }
        if !expired.isEmpty {
          try transaction.log(AuditEvent(.historyExpired, details: ["versions": String(expired.count)]))
        }
        count += expired.count
        guard batch.count < batchCount else { return batch.last.map { $0.address.catalogKey + [0] } }
        try finish(retention, in: transaction)
        return nil
      }
    }
    return count
  }

  /// Notes the time, and forgets the stopped rules that have nothing left to expire.
  private static func finish(_ retention: Retention, in transaction: WriteTransaction) throws {
    guard !retention.isEmpty else { return }
    try TrustedTime.setting.save(
      retention.time(by: transaction.database.configuration.clock), in: transaction)
    let rules = try retention.rules.filter { rule in
      try rule.isKeeping
        || transaction.catalog.entities(of: Keyspaces.history).filter { rule.covers($0.address.key) }.next()
          != nil
    }
    if rules != retention.rules { try Retention.rulesSetting.save(rules, in: transaction) }
  }
}
