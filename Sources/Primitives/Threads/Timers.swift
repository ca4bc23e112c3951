/// The actions that wait for their time. One thread serves them, for as long as there are any.
final class Timers: @unchecked Sendable {
  private struct Alarm {
    let due: Duration
    let action: Workers.Job
  }

  static let shared: Timers = Timers()

  /// A wait's own clock stops while the machine sleeps, so waits are made in short steps.
  private static let longestWait: Duration = .seconds(1)

  private let clock: SystemClock = SystemClock()
  private let condition: ConditionLock = ConditionLock()
  private var alarms: [UInt64: Alarm] = [:]
  private var lastID: UInt64 = 0
  private var hasThread: Bool = false

  /// Unarmed if the system allows no thread: the action then waits until a later call gets one.
  func add(after delay: Duration, _ action: @escaping Workers.Job) -> (id: UInt64, isArmed: Bool) {
    condition.withLock {
      lastID += 1
      alarms[lastID] = Alarm(due: clock.uptime + delay.withinTimerRange, action: action)
      if !hasThread { hasThread = (try? startThread { self.serve() }) != nil }
      if delay < Self.longestWait { condition.signal() }
      return (lastID, hasThread)
    }
  }

  /// The action is released outside the lock, since releasing it may cancel another.
  func cancel(_ id: UInt64) { _ = condition.withLock { alarms.removeValue(forKey: id) } }

  private func serve() {
    while let actions = nextActions() { for action in actions { inBackground(action) } }
  }

  /// Waits until some are due. Nil once none is left.
  private func nextActions() -> [Workers.Job]? {
    condition.withLock {
      while let first = alarms.values.lazy.map(\.due).min() {
        let now = clock.uptime
        if first <= now {
          return alarms.filter { $0.value.due <= now }.keys.compactMap {
            alarms.removeValue(forKey: $0)?.action
          }
        }
        condition.wait(atMost: min(first - now, Self.longestWait))
      }
      hasThread = false
      return nil
    }
  }
}
