import FoundationEssentials

/// A clock for tests, which moves only when it is told to.
///
/// ```swift
/// let clock = ManualClock()
/// options.clock = clock
/// clock.advance(by: .seconds(301))  // Every session has now expired.
/// ```
public final class ManualClock: StoreClock {
  private struct Alarm {
    let due: Duration
    let action: @Sendable () -> Void
  }

  private struct State {
    var now: Date
    var uptime: Duration = .zero
    var bootID: String = UUID().text
    var alarms: [UUID: Alarm] = [:]

    mutating func move(to later: Duration) {
      guard later > uptime else { return }
      now += (later - uptime) / .seconds(1)
      uptime = later
    }
  }

  private let state: Locked<State>

  /// Makes a clock that shows `now`, on a machine that has just started.
  public init(now: Date = Date()) { state = Locked(State(now: now)) }

  /// The calendar time. Setting it leaves ``uptime`` alone, as setting a real clock does.
  public var now: Date {
    get { state.withLock { $0.now } }
    set { state.withLock { $0.now = newValue } }
  }

  /// The time let pass since this clock was made or rebooted.
  public var uptime: Duration { state.withLock { $0.uptime } }

  /// Changes with ``reboot()``.
  public var bootID: String { state.withLock { $0.bootID } }

  /// Keeps `action` for the call of ``advance(by:)`` that reaches its time.
  public func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> ClockTimer {
    let id = UUID()
    state.withLock { $0.alarms[id] = Alarm(due: $0.uptime + delay.withinTimerRange, action: action) }
    return ClockTimer { [state] in _ = state.withLock { $0.alarms.removeValue(forKey: id) } }
  }

  /// Lets time pass, running each timer at its time, on the calling thread.
  public func advance(by duration: Duration) {
    let end = uptime + duration.withinTimerRange
    while let alarm = takeAlarm(dueBy: end) { alarm.action() }
    state.withLock { $0.move(to: end) }
  }

  /// Lets time pass as it does for a sleeping machine or a stopped process: no timer runs before the
  /// next ``advance(by:)``.
  public func suspend(for duration: Duration) {
    state.withLock { $0.move(to: $0.uptime + duration.withinTimerRange) }
  }

  /// Starts the machine again: a new ``bootID``, no ``uptime`` and no timers.
  public func reboot() {
    // The old timers are released outside the lock, since releasing one may cancel another.
    _ = state.withLock { state in
      let old = state
      state = State(now: old.now)
      return old
    }
  }

  private func takeAlarm(dueBy end: Duration) -> Alarm? {
    state.withLock { state in
      guard let (id, alarm) = state.alarms.min(by: { $0.value.due < $1.value.due }), alarm.due <= end
      else { return nil }
      state.alarms[id] = nil
      state.move(to: alarm.due)
      return alarm
    }
  }
}
