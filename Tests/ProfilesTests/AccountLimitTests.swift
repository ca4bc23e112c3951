import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite struct AccountLimitTests {
  let home: Household

  init() throws { home = try Household() }

  @Test func aFurtherLoginEndsTheSessionThatWasUsedLongestAgo() throws {
    let accounts = try home.another(home.store) { $0.maximumSessions = 2 }
    let sessions = try (0..<3).map { _ in
      home.clock.advance(by: .seconds(1))
      return try accounts.login(email: Household.email, with: .password(home.password))
    }
    #expect(sessions.map { session in failure { try session.keys() } == nil } == [false, true, true])
  }

  @Test func resetCodesAreLimitedEachHour() throws {
    let accounts = try home.another(home.store) { $0.resetCodesPerHour = 2 }
    for _ in 0..<2 { _ = try accounts.issueResetCode(for: home.ada) }
    #expect(failure { try accounts.issueResetCode(for: home.ada) }?.code == .tooManyAttempts)
    home.clock.advance(by: .seconds(3601))
    _ = try accounts.issueResetCode(for: home.ada)
  }

  @Test func aSensitiveStepCanDemandAFreshProof() throws {
    let session = try home.login()
    try session.requireFreshProof(within: .seconds(60))
    home.clock.advance(by: .seconds(61))
    #expect(failure { try session.confirm(with: .password(Secret("wrong"))) }?.code == .invalidCredentials)
    #expect(failure { try session.requireFreshProof(within: .seconds(60)) }?.code == .freshProofRequired)
    try session.confirm(with: .password(home.password))
    try session.requireFreshProof(within: .seconds(60))
  }
}
