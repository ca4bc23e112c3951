import Foundation

/// A point in time by both of the machine's clocks, so that setting the calendar gains nobody anything.
struct Moment: Codable, Equatable, Sendable {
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
    guard bootID == earlier.bootID, uptimeMilliseconds >= earlier.uptimeMilliseconds else { return nil }
    return max(uptime(since: earlier), calendarTime(since: earlier))
  }

  /// What is left of `lifetime` since `start`; nil once more than that has passed, or may have.
  func timeLeft(of lifetime: Duration, since start: Moment) -> Duration? {
    longestTime(since: start).flatMap { $0 <= lifetime ? lifetime - $0 : nil }
  }

  /// The time since `earlier` for something that must not end too soon. Only across a reboot does the
  /// calendar count.
  func timeWaited(since earlier: Moment) -> Duration {
    guard bootID != earlier.bootID else { return max(uptime(since: earlier), .zero) }
    return max(.milliseconds(uptimeMilliseconds), calendarTime(since: earlier))
  }

  private func uptime(since earlier: Moment) -> Duration {
    .milliseconds(uptimeMilliseconds) - .milliseconds(earlier.uptimeMilliseconds)
  }

  private func calendarTime(since earlier: Moment) -> Duration {
    .milliseconds(milliseconds) - .milliseconds(earlier.milliseconds)
  }
}
