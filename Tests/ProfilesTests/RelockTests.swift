import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite struct RelockTests {
  let home: Household
  let app: AppLock
  let session: Session

  init() throws {
    home = try Household()
    app = AppLock(home.accounts)
    session = try app.login(email: Household.email, with: .password(home.password))
    try session.save("private", forKey: "note")
  }

  private var isLocked: Bool {
    app.state == .locked(home.ada) && failure { try home.store.keys() }?.code == .locked
      && failure { try session.keys() }?.code == .locked
      && failure { try home.accounts.list() }?.code == .locked
  }

  @Test func moreThanThirtySecondsInTheBackgroundLocksByTimer() throws {
    app.didEnterBackground()
    home.clock.advance(by: .seconds(30))
    try app.willEnterForeground()
    home.clock.advance(by: .seconds(60))
    #expect(app.state == .unlocked(home.ada))
    app.didEnterBackground()
    home.clock.advance(by: .seconds(20))
    app.didEnterBackground()
    home.clock.advance(by: .seconds(11))
    #expect(isLocked)
    try app.unlock(with: .password(home.password))
    #expect(try session.load(String.self, forKey: "note") == "private")
    #expect(try home.reasons(.appLocked) == ["background"] && home.entries(.appBackgrounded).count == 2)
  }

  @Test func timeAsleepCountsAndTheCalendarDoesNot() throws {
    app.didEnterBackground()
    home.clock.suspend(for: .seconds(31))
    home.clock.now -= 31
    try app.willEnterForeground()
    #expect(isLocked)
  }

  @Test func aWrongSecretWipesAgainAndIsThrottled() throws {
    try home.accounts.setPasscode(Secret("135790"), for: home.ada, password: home.password)
    try app.lock()
    for _ in 0..<5 {
      #expect(
        failure { try app.unlock(with: .passcode(Secret("135791"))) }?.code == .incorrectPasscode && isLocked)
    }
    #expect(failure { try app.unlock(with: .password(home.password)) }?.code == .tooManyAttempts && isLocked)
    #expect(failure { try app.reopen() }?.code == .locked)
    home.clock.advance(by: .seconds(30))
    try app.unlock(with: .passcode(Secret("135790")))
    #expect(app.state == .unlocked(home.ada))
  }

  @Test func unlockingReopensTheKeyFile() throws {
    try app.lock()
    try FileManager.default.removeItem(at: home.place.keyFile)
    #expect(failure { try app.unlock(with: .password(home.password)) }?.code == .keyMissing && isLocked)
  }

  @Test func anErrorOrACancelNeverUnlocks() throws {
    try app.lock()
    #expect(failure { try app.unlock(with: .biometric) }?.code == .biometricNotAvailable && isLocked)
    try app.unlock(with: .password(home.password))
    try home.accounts.enableBiometric(for: home.ada)
    try app.lock()
    for answer: @Sendable () throws -> Bool in [
      { false }, { throw CancellationError() }, { throw ScriptedPresence.Fault() },
    ] {
      home.reader.answer(answer)
      #expect(failure { try app.unlock(with: .biometric) }?.code == .biometricFailed && isLocked)
    }
    home.reader.answer { [store = home.store, session] in
      failure { try store.keys() }?.code == .locked && failure { try session.keys() }?.code == .locked
    }
    try app.unlock(with: .biometric)
    #expect(app.state == .unlocked(home.ada), "It passes only if nothing could use the keys during the check")
  }

  @Test func otherFingersOrFiveMissesCallForThePassword() throws {
    try home.accounts.enableBiometric(for: home.ada)
    try app.lock()
    home.reader.enrol("left thumb and a stranger's")
    #expect(failure { try app.unlock(with: .biometric) }?.code == .biometricChanged && isLocked)
    try app.unlock(with: .password(home.password))
    try app.lock()
    home.reader.answer { false }
    for _ in 0..<5 { #expect(failure { try app.unlock(with: .biometric) }?.code == .biometricFailed) }
    home.reader.answer { true }
    #expect(failure { try app.unlock(with: .biometric) }?.code == .tooManyAttempts && isLocked)
    try app.unlock(with: .password(home.password))
    try app.lock()
    try app.unlock(with: .biometric)
  }

  @Test func anotherUserCanLogInAtTheLockScreen() throws {
    let bob = try home.register("bob@example.org")
    try app.lock()
    #expect(
      failure { try app.login(email: "bob@example.org", with: .password(Secret("wrong"))) } != nil && isLocked
    )
    #expect(try app.login(email: "bob@example.org", with: .password(home.password)).keys() == [])
    #expect(app.state == .unlocked(bob) && failure { try session.keys() }?.code == .loginRequired)
    #expect(try home.accounts.sessions(of: home.ada).isEmpty && home.accounts.resume().userID == bob)
  }

  @Test func withRelockOnAResumedSessionStartsLocked() throws {
    let (guarded, plain) = (try home.another(), try home.another())
    #expect(try AppLock(guarded).resume() == .locked(home.ada) && guarded.store.isLocked)
    #expect(try AppLock(plain, relockAfter: nil).resume() == .unlocked(home.ada) && !plain.store.isLocked)
  }

  @Test func theSessionRunsOutWhileLocked() throws {
    try app.lock()
    home.clock.advance(by: .seconds(301))
    #expect(app.state == .loggedOut(.sessionExpired) && app.session == nil)
    #expect(failure { try app.unlock(with: .password(home.password)) }?.code == .sessionExpired)
    #expect(failure { try app.reopen() }?.code == .locked)
    try app.login(email: Household.email, with: .password(home.password))
    #expect(try home.entries(.sessionTimeout).count == 1)
  }

  @Test func aSessionEndedElsewhereDoesNotUnlock() throws {
    try app.lock()
    try home.another().endSessions(of: home.ada)
    #expect(failure { try app.unlock(with: .password(home.password)) }?.code == .loginRequired)
    #expect(app.state == .loggedOut(.loginRequired) && home.store.isLocked)
  }

  @Test func appBackgroundedSecurity() throws {
    let app = AppLock(try home.another(), relockAfter: nil)
    try app.resume()
    app.didEnterBackground()
    home.clock.advance(by: .seconds(200))
    #expect(app.state == .unlocked(home.ada))
    home.clock.suspend(for: .seconds(101))
    try app.willEnterForeground()
    #expect(app.state == .loggedOut(.sessionExpired))
  }

  @Test func aSuspensionWipesAtOnceAndLocksOnlyIfLong() throws {
    try app.suspend { #expect(home.store.isLocked) }
    try app.reopen()
    try session.touch()
    try app.suspend { home.clock.suspend(for: .seconds(31)) }
    #expect(failure { try app.reopen() }?.code == .locked && isLocked)
  }

  @Test func firstAppLaunchAndExpiredSessionOnAppLaunch() throws {
    let empty = try ScratchStore()
    #expect(try AppLock(Accounts(empty.open())).resume() == .loggedOut(.welcome))
    home.clock.suspend(for: .seconds(301))
    #expect(try AppLock(home.another()).resume() == .loggedOut(.loginRequired) && !home.hasTokenFile)
  }

  @Test func stateChangesArriveAsASequence() async throws {
    let states = app.states
    try await app.lock()
    try await app.unlock(with: .password(home.password))
    try await app.logout()
    let heard = await states.prefix(4).reduce(into: []) { $0.append($1) }
    #expect(
      heard == [.unlocked(home.ada), .locked(home.ada), .unlocked(home.ada), .loggedOut(.loginRequired)])
  }

  @Test func aLogoutAtTheLockScreenEndsTheSessionEverywhereAndUnlocksNothing() throws {
    try app.lock()
    try app.logout()
    #expect(app.state == .loggedOut(.loginRequired) && failure { try app.reopen() }?.code == .locked)
    #expect(home.store.isLocked && !home.hasTokenFile)
    let other = try home.another()
    #expect(failure { try other.resume(token: session.token) }?.code == .loginRequired)
    #expect(try other.store.auditEntries(matching: AuditQuery(types: [.logoutSuccess])).count == 1)
  }

  @Test func whatCouldNotBeLoggedWithoutTheKeysIsLoggedOnceTheyAreBack() throws {
    try app.suspend { home.clock.suspend(for: .seconds(31)) }
    try app.lock()
    let away = home.place.scratch["away"]
    try FileManager.default.moveItem(at: home.place.keyFile, to: away)
    try app.logout()
    #expect(app.state == .loggedOut(.loginRequired) && !home.hasTokenFile)
    try FileManager.default.moveItem(at: away, to: home.place.keyFile)
    let next = try app.login(email: Household.email, with: .password(home.password))
    #expect(try home.reasons(.appLocked) == ["background"] && home.entries(.logoutSuccess).count == 1)
    #expect(try home.accounts.sessions(of: home.ada).map(\.id) == [next.id])
  }

  @Test func anUnlockInTheBackgroundLocksAgainByTimer() throws {
    app.didEnterBackground()
    home.clock.advance(by: .seconds(31))
    try app.unlock(with: .password(home.password))
    home.clock.advance(by: .seconds(31))
    #expect(isLocked)
  }

  @Test func aCancelledTaskStillLocksAndLogsOut() async throws {
    try await Task {
      withUnsafeCurrentTask { $0?.cancel() }
      try await app.lock()
      try await app.logout()
    }.value
    let log = try await home.another().store.auditEntries(
      matching: AuditQuery(types: [.appLocked, .logoutSuccess]))
    #expect(log.map(\.type) == [.appLocked, .logoutSuccess])
  }

  @Test(arguments: [0, 301]) func aForgottenPasswordIsResetWhileLocked(secondsLater: Int) throws {
    try app.lock()
    home.clock.advance(by: .seconds(secondsLater))
    let new = try Secret("Difference-Engine-1822")
    #expect(failure { try app.issueResetCode(email: "nobody@example.org") }?.code == .userNotFound)
    let code = try app.issueResetCode(email: Household.email)
    #expect(
      failure { try app.resetPassword(email: Household.email, code: Secret("0"), to: new) }?.code
        == .invalidResetCode)
    try app.resetPassword(email: Household.email, code: code, to: new)
    #expect(home.store.isLocked && app.session == nil && failure { try app.reopen() }?.code == .locked)
    #expect(
      try app.login(email: Household.email, with: .password(new)).load(String.self, forKey: "note")
        == "private")
  }

  @Test func aUsersLookAtTheirOwnAccountIsLogged() throws {
    _ = try session.user()
    try home.store.opened().writeNotedReads()
    #expect(try home.entries(.accountAccessed).map(\.userID) == [home.ada])
  }
}
