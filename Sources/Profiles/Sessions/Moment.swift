import FoundationEssentials

/// A point in time by both of the machine's clocks, so that setting the calendar gains nobody anything.
struct Moment: Codable, Equatable, Sendable {
  /// How far the two clocks may drift apart before that counts as a restart, where no boot id tells.
  private static let drift: Duration = .seconds(5)

  private let milliseconds: Int64
  private let uptimeMilliseconds: Int64
  private let bootID: String

  init(_ clock: any StoreClock) {
    milliseconds = clock.now.milliseconds
    uptimeMilliseconds = Int64(clock.uptime.withinTimerRange / .milliseconds(1))
    bootID = clock.bootID
  }

  var date: Date { Date(milliseconds: milliseconds) }

  /// The time since `earlier` for something that must not last too long: the larger of what the two
  /// clocks say. Nil after a reboot, when nothing can vouch for the time between.
  func longestTime(since earlier: Moment) -> Duration? {
    let isSameBoot = knowsBoot(since: earlier) ? bootID == earlier.bootID : clocksAgree(since: earlier)
    guard isSameBoot, uptime(since: earlier) >= .zero else { return nil }
    return max(uptime(since: earlier), calendarTime(since: earlier))
  }

  /// What is left of `lifetime` since `start`; nil once more than that has passed, or may have.
  func timeLeft(of lifetime: Duration, since start: Moment) -> Duration? {
    longestTime(since: start).flatMap { $0 <= lifetime ? lifetime - $0 : nil }
  }

  /// The time since `earlier` for something that must not end too soon. Only across a reboot does the
  /// calendar count.
  func timeWaited(since earlier: Moment) -> Duration {
    // A container may get a new boot id at each start, while the machine's uptime runs on.
    let hasRestarted =
      knowsBoot(since: earlier)
      ? bootID != earlier.bootID && !clocksAgree(since: earlier) : uptime(since: earlier) < .zero
    guard hasRestarted else { return max(uptime(since: earlier), .zero) }
    return max(.milliseconds(uptimeMilliseconds), calendarTime(since: earlier))
  }

  private func knowsBoot(since earlier: Moment) -> Bool { !bootID.isEmpty && !earlier.bootID.isEmpty }

  /// A restart sets the uptime back against the calendar. So does setting the calendar forward.
  private func clocksAgree(since earlier: Moment) -> Bool {
    ((.zero - Self.drift)...Self.drift).contains(calendarTime(since: earlier) - uptime(since: earlier))
  }

  private func uptime(since earlier: Moment) -> Duration {
    .milliseconds(uptimeMilliseconds) - .milliseconds(earlier.uptimeMilliseconds)
  }

  private func calendarTime(since earlier: Moment) -> Duration {
    .milliseconds(milliseconds) - .milliseconds(earlier.milliseconds)
  }
}
