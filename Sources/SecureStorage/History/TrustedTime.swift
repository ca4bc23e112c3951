/// The time by which old versions and holds expire. It follows the calendar, but at no more than twice the speed
/// at which time is known to pass, so a clock that is set years ahead costs hours and not the whole history.
struct TrustedTime: Codable, Sendable {
  static let setting: Setting<TrustedTime> = Setting("trusted time")
  /// What a restart counts for, since nothing vouches for the time that the machine was off.
  private static let restartMilliseconds: Int64 = 6 * 3_600_000

  /// Milliseconds since 1970. It never falls.
  let latest: Int64
  /// The machine's uptime at that moment.
  private let uptime: Int64

  init(startingAt clock: any StoreClock) {
    (latest, uptime) = (clock.now.milliseconds, Self.uptime(of: clock))
  }

  init(after earlier: TrustedTime, by clock: any StoreClock) {
    uptime = Self.uptime(of: clock)
    let before = min(max(earlier.uptime, 0), 1 << 50)
    let passed = uptime >= before ? uptime - before : uptime + Self.restartMilliseconds
    latest = max(earlier.latest, min(clock.now.milliseconds, min(earlier.latest, 1 << 62) + 2 * passed))
  }

  private static func uptime(of clock: any StoreClock) -> Int64 {
    Int64(clock.uptime.withinTimerRange / .milliseconds(1))
  }
}
