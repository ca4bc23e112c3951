import Glibc

/// A moment to stop waiting at, which setting the calendar clock does not move.
package struct Deadline: Sendable {
  private let instant: ContinuousClock.Instant

  package init(after wait: Duration) { instant = .now + wait.withinTimerRange }

  package var hasPassed: Bool { .now >= instant }

  /// Tries until `attempt` succeeds, pausing a little longer each time. False if time runs out first.
  package func poll(_ attempt: () throws -> Bool) throws -> Bool {
    var pauseMicroseconds: UInt32 = 20
    while !(try attempt()) {
      if hasPassed { return false }
      try Cancellation.check()
      usleep(pauseMicroseconds)
      pauseMicroseconds = min(pauseMicroseconds + pauseMicroseconds / 2, 4000)
    }
    return true
  }

  /// Waits on a locked condition until `isReady`. False if time runs out first.
  package func wait(on condition: ConditionLock, until isReady: () -> Bool) throws -> Bool {
    while !isReady() {
      if hasPassed { return false }
      try Cancellation.check()
      condition.wait(atMost: .milliseconds(50))
    }
    return true
  }
}
