import Foundation
import Primitives
import Testing

@Suite struct ClockTests {
  @Test func manualTimersRunAtTheirTimeAndInOrder() {
    let clock = ManualClock()
    let times = Locked<[Duration]>([])
    let timers = [30, 10, 99].map { seconds in
      clock.schedule(after: .seconds(seconds)) { times.withLock { $0.append(clock.uptime) } }
    }
    _ = clock.schedule(after: .seconds(5)) { Issue.record("A released timer ran.") }
    withExtendedLifetime(timers) { clock.advance(by: .seconds(60)) }
    #expect(times.withLock { $0 } == [.seconds(10), .seconds(30)])
    #expect(clock.uptime == .seconds(60))
  }

  @Test func theCalendarAndTheUptimeMoveApart() {
    let clock = ManualClock(now: Date(timeIntervalSince1970: 5000))
    let firstBoot = clock.bootID
    clock.suspend(for: .seconds(100))
    clock.now -= 3600
    #expect(clock.uptime == .seconds(100) && clock.now.timeIntervalSince1970 == 1500)
    clock.reboot()
    #expect(clock.uptime == .zero && clock.bootID != firstBoot && clock.now.timeIntervalSince1970 == 1500)
  }

  @Test func aSystemTimerNeverRunsEarly() async throws {
    let clock = SystemClock()
    let start = clock.uptime
    let (times, continuation) = AsyncStream.makeStream(of: Duration.self)
    let timer = clock.schedule(after: .milliseconds(20)) { continuation.yield(clock.uptime) }
    let time = try #require(await times.first { _ in true })
    withExtendedLifetime(timer) { #expect(time - start >= .milliseconds(20)) }
    #expect(UUID(uuidString: clock.bootID) != nil)
  }

  @Test func systemTimersRunWhenDueUnlessReleased() throws {
    let (clock, fired, last) = (SystemClock(), Locked<[String]>([]), Completion())
    let timers = [
      clock.schedule(after: .seconds(3600)) { fired.withLock { $0.append("far") } },
      clock.schedule(after: .milliseconds(300)) { last.finish(.success(())) },
    ]
    _ = clock.schedule(after: .milliseconds(250)) { fired.withLock { $0.append("released") } }
    try withExtendedLifetime(timers) { try last.wait() }
    #expect(fired.withLock { $0 } == [])
  }
}
