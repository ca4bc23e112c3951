import FoundationEssentials
import Glibc

/// The source of time. Tests replace it with a ``ManualClock``, so that none has to sleep.
public protocol StoreClock: Sendable {
  /// The calendar time, which may jump either way.
  var now: Date { get }
  /// The time since the machine started, sleep included. Nobody can set it.
  var uptime: Duration { get }
  /// Differs after each start of the machine. Empty where the system hides it.
  var bootID: String { get }

  /// Runs `action` once, when ``uptime`` has grown by `delay`, on a thread that may block.
  func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> ClockTimer
}

/// An action that a clock will run later, unless this is released first.
public final class ClockTimer: Sendable {
  /// False if the system allowed no thread to wait on, so that the action may run late or never.
  package let isArmed: Bool
  private let cancel: @Sendable () -> Void

  /// For a clock of your own: `cancel` withdraws the action.
  public init(cancel: @escaping @Sendable () -> Void) {
    isArmed = true
    self.cancel = cancel
  }

  package init(isArmed: Bool, cancel: @escaping @Sendable () -> Void) {
    self.isArmed = isArmed
    self.cancel = cancel
  }

  deinit { cancel() }
}

/// The system's clocks.
public struct SystemClock: StoreClock {
  private static let bootID: String =
    SystemIdentity.smallFile("/proc/sys/kernel/random/boot_id")?.filter { !$0.isNewline } ?? ""

  /// Makes the clock.
  public init() {}

  /// The calendar time.
  public var now: Date { Date() }

  /// The kernel's `CLOCK_BOOTTIME`.
  public var uptime: Duration {
    var time = timespec()
    clock_gettime(CLOCK_BOOTTIME, &time)
    return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
  }

  /// The kernel's boot id; empty where `/proc/sys` is hidden.
  public var bootID: String { Self.bootID }

  /// Runs `action` after `delay`; if the machine sleeps past that, within a second of its waking.
  public func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> ClockTimer {
    let (id, isArmed) = Timers.shared.add(after: delay, action)
    return ClockTimer(isArmed: isArmed) { Timers.shared.cancel(id) }
  }
}

extension Duration {
  /// Not negative, and at most 68 years, so that no sum of times can trap.
  package var withinTimerRange: Duration { min(max(self, .zero), .seconds(1 << 31)) }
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
