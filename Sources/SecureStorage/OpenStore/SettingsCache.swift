/// Something that was read from the `setting` entities, kept for as long as none of them changes.
final class SettingsCache<Value: Sendable>: Sendable {
  private let cached: Locked<(tag: UInt64, value: Value)?> = Locked(nil)

  func value(at totals: Totals) -> Value? {
    cached.withLock { $0?.tag == totals.settingsTag ? $0?.value : nil }
  }

  func keep(_ value: Value, at totals: Totals) { cached.withLock { $0 = (totals.settingsTag, value) } }
}
