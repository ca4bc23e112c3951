import Foundation

/// The source of time. Tests replace it, so that none has to sleep.
public protocol StoreClock: Sendable {
  /// The calendar time, which may jump either way.
  var now: Date { get }
}

/// The system's clocks.
public struct SystemClock: StoreClock {
  /// Makes the clock.
  public init() {}

  /// The calendar time.
  public var now: Date { Date() }
}

extension Date {
  /// Milliseconds since 1970, clamped so that no date can trap.
  package var milliseconds: Int64 {
    let value = (timeIntervalSince1970 * 1000).rounded()
    return value.isNaN ? 0 : Int64(min(max(value, -9e18), 9e18))
  }

  package init(milliseconds: Int64) {
    self.init(timeIntervalSince1970: Double(milliseconds) / 1000)
  }
}
