import Foundation
import Testing

@testable import Profiles

@Suite struct ThrottleTests {
  let clock = ManualClock()

  private func throttle(attempts: Int) -> Throttle {
    (1..<attempts).reduce(Throttle(after: nil, at: Moment(clock))) { last, _ in
      Throttle(after: last, at: Moment(clock))
    }
  }

  @Test(arguments: [(4, 0), (5, 30), (6, 60), (7, 120), (11, 1920), (12, 3600), (500, 3600)])
  func theDelayStartsAfterFiveAttemptsAndDoublesUpToAnHour(attempts: Int, seconds: Int) {
    #expect(throttle(attempts: attempts).wait(at: Moment(clock)) ?? .zero == .seconds(seconds))
  }

  @Test(arguments: [-86400.0, 259200.0])
  func settingTheClockDoesNotChangeTheDelay(shift: TimeInterval) {
    let throttle = throttle(attempts: 5)
    clock.now += shift
    clock.advance(by: .seconds(10))
    #expect(throttle.wait(at: Moment(clock)) == .seconds(20))
    #expect(!throttle.isForgotten(at: Moment(clock)))
  }

  @Test func aRightPasscodeBuysNoGuessAtThePassword() throws {
    var options = AccountOptions(tokenPlace: .embedder)
    options.hashingCost = 4
    let accounts = Accounts(try .inMemory(options: StoreOptions(clock: clock)), options: options)
    let (email, password, passcode) = ("ada@example.org", try Secret("Correct-horse-7"), try Secret("481516"))
    let user = try accounts.register(email: email, password: password, fullName: "Ada")
    try accounts.setPasscode(passcode, for: user.id, password: password)
    for _ in 0..<5 {
      _ = try accounts.login(email: email, with: .passcode(passcode))
      _ = try? accounts.login(email: email, with: .password(Secret("wrong")))
    }
    #expect(try accounts.loginDelay(email: email) == .seconds(30))
  }

  @Test func aRebootDoesNotEndTheDelay() {
    let throttle = throttle(attempts: 7)
    clock.advance(by: .seconds(20))
    clock.reboot()
    #expect(throttle.wait(at: Moment(clock)) == .seconds(100))
    clock.now -= 86400
    clock.advance(by: .seconds(120))
    #expect(throttle.wait(at: Moment(clock)) == nil)
  }

  @Test func attemptsAreForgottenAfterAQuietDay() {
    let throttle = throttle(attempts: 9)
    clock.advance(by: .seconds(86400))
    #expect(Throttle(after: throttle, at: Moment(clock)).attempts == 10)
    clock.advance(by: .seconds(1))
    #expect(Throttle(after: throttle, at: Moment(clock)).attempts == 1)
  }

  private func moment(calendar: TimeInterval, uptime: Int, bootID: String = "") throws -> Moment {
    let json =
      #"{"milliseconds":\#(Int(calendar * 1000)),"uptimeMilliseconds":\#(uptime * 1000),"bootID":"\#(bootID)"}"#
    return try JSONDecoder().decode(Moment.self, from: Data(json.utf8))
  }

  @Test func withoutABootIDTheClocksTellOfARestart() throws {
    let start = try moment(calendar: 5000, uptime: 1000)
    #expect(try moment(calendar: 5010, uptime: 1010).longestTime(since: start) == .seconds(10))
    for (calendar, uptime) in [(5060.0, 20), (6100, 1010), (4000, 1010)] {
      #expect(try moment(calendar: calendar, uptime: uptime).longestTime(since: start) == nil)
    }
    #expect(try moment(calendar: 99000, uptime: 1010).timeWaited(since: start) == .seconds(10))
    #expect(try moment(calendar: 5060, uptime: 20).timeWaited(since: start) == .seconds(60))
  }

  @Test func aContainersNewBootIDDoesNotEndTheDelay() throws {
    let start = try moment(calendar: 5000, uptime: 1000, bootID: "a")
    #expect(try moment(calendar: 5010, uptime: 1010, bootID: "b").timeWaited(since: start) == .seconds(10))
  }
}
