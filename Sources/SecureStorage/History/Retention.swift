/// What must be kept, and until when: the history rules and the legal holds, as of one commit.
package struct Retention: Sendable {
  static let rulesSetting: Setting<[HistoryRule]> = Setting("history rules")
  private static let dayMilliseconds: Int64 = 86_400_000

  private(set) var rules: [HistoryRule] = []
  private(set) var holds: [Hold] = []
  /// Nil in a store that has never had a rule or a hold.
  private(set) var time: TrustedTime?

  init(in reader: some EntityReader) throws {
    guard reader.totals.settingsTag != 0 else { return }
    rules = try Self.rulesSetting.load(from: reader) ?? []
    holds = try Hold.setting(named: "").loadAll(from: reader).take()
    time = try TrustedTime.setting.load(from: reader)
  }

  var isEmpty: Bool { rules.isEmpty && holds.isEmpty }

  func time(by clock: any StoreClock) -> TrustedTime {
    time.map { TrustedTime(after: $0, by: clock) } ?? TrustedTime(startingAt: clock)
  }

  /// A time has passed only if both the calendar and the trusted time say so.
  func surelyPassed(by clock: any StoreClock) -> Int64 { min(clock.now.milliseconds, time(by: clock).latest) }

  func activeHolds(by clock: any StoreClock) -> [Hold] {
    holds.filter { $0.until.map { $0.milliseconds >= surelyPassed(by: clock) } ?? true }
  }

  package func hold(on record: Address, by clock: any StoreClock) -> Hold? {
    activeHolds(by: clock).first { $0.covers(record) }
  }

  func keepsVersions(of record: Address) -> Bool { rules.contains { $0.isKeeping && $0.covers(record.key) } }

  /// The longest of the rules that cover it counts. A version that only a hold kept ends with that hold, and
  /// one whose rule was lost stays until there is another.
  func hasExpired(_ version: OldVersion, by clock: any StoreClock) -> Bool {
    let record = version.entity.address.record
    guard hold(on: record, by: clock) == nil else { return false }
    guard let days = rules.filter({ $0.covers(record.key) }).map(\.days).max() else {
      return version.isOnlyHeld
    }
    return version.ended < surelyPassed(by: clock) - Int64(min(max(days, 0), HistoryRule.maximumDays))
      * Self.dayMilliseconds
  }
}
