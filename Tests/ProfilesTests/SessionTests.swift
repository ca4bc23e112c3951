import Foundation
import Profiles
import TestSupport
import Testing

@testable import SecureStorage

@Suite struct SessionTests {
  let home: Household

  init() throws { home = try Household() }

  @Test func sessionTokenStorageAfterLogin() throws {
    let session = try home.login()
    #expect(try Secret(bytes: Data(contentsOf: home.tokenFile)).matches(session.token))
    #expect(
      try FileManager.default.attributesOfItem(atPath: home.tokenFile.path)[.posixPermissions] as? Int
        == 0o600)
    #expect(try home.entities(Keyspaces.session).map(\.address.owner) == [home.ada])
    #expect(
      try home.accounts.sessions(of: home.ada).map(\.expiresAt.milliseconds) == [
        (home.clock.now + 300).milliseconds
      ])
  }

  @Test func theEmbedderCanKeepTheToken() throws {
    let accounts = try home.another { $0.tokenPlace = .embedder }
    let session = try accounts.login(email: Household.email, with: .password(home.password))
    #expect(!home.hasTokenFile && failure { try accounts.resume() }?.code == .loginRequired)
    #expect(try home.accounts.resume(token: session.token).id == session.id)
  }

  @Test func aChangeFeedDoesNotKeepItsSessionAlive() throws {
    let feed = try home.login().changes()
    home.clock.advance(by: .seconds(200))
    try home.store.records(ownedBy: home.ada).save(1, forKey: "k")
    #expect(try feed.next(waitingAtMost: .zero)?.map(\.key) == ["k"])
    home.clock.advance(by: .seconds(200))
    #expect(failure { try feed.next(waitingAtMost: .zero) as Any }?.code == .sessionExpired)
  }

  @Test func activeSessionMaintained() throws {
    let session = try home.login()
    for _ in 0..<4 {
      home.clock.advance(by: .seconds(300))
      #expect(try session.exists(forKey: "k") == false)
    }
    home.clock.advance(by: .seconds(299))
    #expect(try home.another().resume().id == session.id)
    home.clock.advance(by: .seconds(299))
    try session.touch()
  }

  @Test func sessionTimeoutAfterInactivity() throws {
    let session = try home.login()
    home.clock.advance(by: .seconds(301))
    #expect(
      try home.entities(Keyspaces.session).isEmpty && !home.hasTokenFile, "The timer acts without a call")
    #expect(try home.entries(.sessionTimeout).map { $0.details["inactiveSeconds"] } == ["300"])
    for call: () throws -> Any in [
      { try session.keys() }, { try session.save(1, forKey: "k") }, { try session.user() },
    ] {
      #expect(failure(of: call)?.message == "Your session has expired for security. Please log in again.")
    }
  }

  @Test(arguments: ["sleep", "clock set back", "clock set forward", "reboot", "reboot and the same uptime"])
  func noSessionOutlivesFiveRealMinutes(event: String) throws {
    home.clock.advance(by: .seconds(50))
    try home.login()
    switch event {
    case "sleep": home.clock.suspend(for: .seconds(360))
    case "clock set back":
      home.clock.suspend(for: .seconds(301))
      home.clock.now -= 301
    case "clock set forward": home.clock.now += 301
    default:
      home.clock.reboot()
      if event != "reboot" { home.clock.suspend(for: .seconds(51)) }
    }
    #expect(failure { try home.another().resume() }?.message == "Please log in to continue")
    #expect(
      try home.entities(Keyspaces.session).isEmpty && home.entries(.sessionTimeout).count == 1
        && !home.hasTokenFile)
  }

  @Test func explicitLogout() throws {
    let session = try home.login()
    let elsewhere = try home.another().resume()
    try session.logout()
    try session.logout()
    #expect(
      try home.entities(Keyspaces.session).isEmpty && !home.hasTokenFile
        && home.entries(.logoutSuccess).count == 1)
    #expect(failure { try session.keys() }?.code == .loginRequired)
    #expect(failure { try elsewhere.keys() }?.code == .loginRequired)
    #expect(failure { try home.accounts.resume(token: session.token) }?.code == .loginRequired)
  }

  @Test(arguments: [false, true])
  func logoutAndExpiryWipeTheCachedKey(expires: Bool) throws {
    func cachedKeys() throws -> Int? {
      try derivedKeyCount(of: home.store.opened().database)
    }
    let session = try home.login()
    let before = try #require(try cachedKeys())
    if expires { home.clock.advance(by: .seconds(301)) } else { try session.logout() }
    withExtendedLifetime(session) {}
    #expect(try cachedKeys() == before - 1)
  }

  @Test func aScanEndsWithItsSession() async throws {
    let session = try home.login()
    for key in ["a", "b"] { try await session.save(1, forKey: key) }
    var records = session.records(withPrefix: "").makeAsyncIterator()
    #expect(try await records.next()?.key == "a")
    try await session.logout()
    await #expect(throws: StoreError.loginRequired) { try await records.next() }
  }

  @Test func userRemainsLoggedInAcrossAppLaunches() throws {
    try home.login().save("kept", forKey: "note")
    try home.store.close()
    let accounts = try home.another()
    #expect(try accounts.resume().load(String.self, forKey: "note") == "kept")
    #expect(try accounts.store.auditEntries(matching: AuditQuery(types: [.sessionResumed])).count == 1)
  }

  @Test func aUserMayHaveSeveralSessionsAndEndThemAll() throws {
    try home.register("bob@example.org")
    let bob = try home.login("bob@example.org")
    let sessions = [try home.login(), try home.login(), try home.login()]
    try sessions[0].logout()
    #expect(home.hasTokenFile, "It holds a later session's token")
    #expect(try Set(home.accounts.sessions(of: home.ada).map(\.id)) == [sessions[1].id, sessions[2].id])
    #expect(try home.accounts.endSessions(of: home.ada) == 2)
    for session in sessions { #expect(failure { try session.touch() }?.code == .loginRequired) }
    try bob.touch()
  }

  @Test func aTokenWithAnotherSecretIsRefusedAndFlagged() throws {
    let session = try home.login()
    let text = session.token.withUnsafeBytes { String(decoding: $0, as: UTF8.self) }
    for token in ["", "junk", String(text.dropLast()), text.prefix(64) + String(repeating: "0", count: 64)] {
      #expect(failure { try home.accounts.resume(token: Secret(token)) }?.code == .loginRequired)
    }
    #expect(try home.entries(.unauthorizedAccess).map(\.isFlagged) == [true])
    #expect(try home.accounts.resume(token: Secret(text + "\r\n")).id == session.id)
  }

  @Test func tokenWriteFailure() throws {
    let accounts = try home.another { $0.tokenPlace = .file(home.place.keyFile.appending(path: "token")) }
    let error = failure { try accounts.login(email: Household.email, with: .password(home.password)) }
    #expect(error?.message == "Security setup failed. Please ensure device is unlocked and try again.")
    #expect(try home.entities(Keyspaces.session).isEmpty && home.entries(.loginSuccess).isEmpty)
    #expect(try home.reasons(.loginFailure) == ["secret_not_stored"])
  }

  @Test func aTokenNeverReplacesAnotherKindOfFile() throws {
    let key = try Data(contentsOf: home.place.keyFile)
    let accounts = try home.another { $0.tokenPlace = .file(home.place.keyFile) }
    #expect(
      failure { try accounts.login(email: Household.email, with: .password(home.password)) }?.code
        == .alreadyExists)
    #expect(failure { try accounts.resume() }?.code == .loginRequired)
    #expect(try Data(contentsOf: home.place.keyFile) == key)
  }

  @Test func aSessionReachesOnlyItsUsersRecords() throws {
    try home.register("bob@example.org")
    let (ada, bob) = (try home.login(), try home.login("bob@example.org"))
    try home.store.save("nobody's", forKey: "note")
    _ = try ada.transaction { try $0.save("Ada's", forKey: "note") }
    #expect(
      try bob.keys() == [] && bob.load(String.self, forKey: "note") == nil && !bob.delete(forKey: "note"))
    #expect(try ada.keys() == ["note"] && home.store.load(String.self, forKey: "note") == "nobody's")
    #expect(try home.accounts.records(of: home.ada).load(String.self, forKey: "note") == "Ada's")
  }

  @Test func twoParentsShareAChildsProfileAuditedAlike() throws {
    let bobID = try home.register("bob@example.org")
    try home.store.save("secret", forKey: "clinic.1")
    let ada = try home.accounts.records(of: home.login(), granting: ["child."])
    let bob = try home.accounts.records(of: home.login("bob@example.org"), granting: ["child."])
    try ada.save("Byron", forKey: "child.profile")
    try ada.save("mine", forKey: "diary")
    #expect(try bob.load(String.self, forKey: "child.profile") == "Byron" && bob.keys() == ["child.profile"])
    let entries = try home.store.auditEntries(matching: AuditQuery(key: "child.profile"))
    #expect(
      entries.map(\.type) == [.dataModified, .dataAccessed]
        && entries.map(\.actor) == [home.ada.text, bobID.text])
    #expect(failure { try home.accounts.records(of: home.login(), granting: [""]) }?.code == .invalidArgument)
    try home.accounts.endSessions(of: bobID)
    #expect(failure { try bob.keys() }?.code == .loginRequired)
  }

  @Test func aReadDoesNotWaitForATransactionToRecordActivity() throws {
    let session = try home.login()
    try session.save(1, forKey: "k")
    home.clock.advance(by: .seconds(200))
    try home.another().store.transaction { _ in try #expect(session.load(Int.self, forKey: "k") == 1) }
    home.clock.advance(by: .seconds(200))
    try session.touch()
  }

  @Test func expiredSessionsAndOldCountsAreSwept() throws {
    try home.login()
    _ = failure { try home.login("nobody@example.org") }
    home.clock.advance(by: .seconds(86_401))
    #expect(try home.entities(Keyspaces.session).count == 1 && home.entities(Keyspaces.login).count == 1)
    try home.login()
    #expect(try home.entities(Keyspaces.session).count == 1 && home.entities(Keyspaces.login).isEmpty)
    home.clock.reboot()
    #expect(try home.accounts.sweepSessions() == 1 && home.entries(.sessionTimeout).count == 2)
  }

  @Test func aReadOnlyHandleResumesAndWritesNothing() throws {
    try home.login().save(1, forKey: "k")
    try home.store.close()
    let before = try home.place.scratch.contents()
    let accounts = try home.another(home.place.open { $0.isReadOnly = true })
    home.clock.advance(by: .seconds(10))
    #expect(try accounts.resume().load(Int.self, forKey: "k") == 1)
    #expect(
      failure { try accounts.login(email: Household.email, with: .password(home.password)) }?.code
        == .readOnly)
    home.clock.advance(by: .seconds(300))
    #expect(failure { try accounts.resume() }?.code == .loginRequired)
    #expect(try home.place.scratch.contents() == before)
  }

  @Test func aWriteThatWaitedForTheLockFailsIfItsUserWasErasedMeanwhile() throws {
    var scope = try home.login().access.scope
    try home.another().erase(home.ada)
    scope.policy = AdmittedJustBefore(policy: try #require(scope.policy))
    let late = StoreAccess(store: home.store, scope: scope)
    #expect(failure { try late.save(1, forKey: "k") }?.code == .loginRequired)
    #expect(failure { try late.transaction { try $0.save(1, forKey: "k") } }?.code == .loginRequired)
    #expect(failure { try late.erase(keys: ["k"]) }?.code == .loginRequired)
    #expect(try home.entities(.record).isEmpty)
  }

  @Test func aSessionLogsAsItsUserAndItsReadsComeBeforeItsLogout() throws {
    let session = try home.login()
    try session.transaction { try $0.log(AuditEvent("chart_viewed", actor: "someone else")) }
    try session.save(1, forKey: "k")
    _ = try session.loadJSON(forKey: "k")
    try session.logout()
    let entries = try home.store.auditEntries(
      matching: AuditQuery(types: ["chart_viewed", .dataAccessed, .logoutSuccess]))
    #expect(entries.map(\.type) == ["chart_viewed", .dataAccessed, .logoutSuccess])
    #expect(entries.allSatisfy { $0.actor == home.ada.text })
  }

  @Test func scansOfTwoUsersAreLoggedEachUnderItsOwn() async throws {
    let bob = try home.register("bob@example.org")
    let sessions = [try home.login(), try home.login("bob@example.org")]
    for session in sessions { try await session.save(1, forKey: session.userID.text) }
    for _ in 0..<20 {
      for session in sessions { for try await _ in session.records(withPrefix: "") {} }
    }
    let entries = try home.entries(.dataAccessed)
    #expect(entries.map(\.keys) == entries.map { [$0.actor] })
    #expect(entries.count(where: { $0.userID == bob }) == 20)
  }

  @Test func onlyTheAccountsOfItsOwnHandleGrantToASession() throws {
    #expect(
      failure { try home.another().records(of: home.login(), granting: ["child."]) }?.code == .invalidArgument
    )
  }

  @Test func aTokenSparesAFileOfItsOwnLength() throws {
    let (file, text) = (home.place.scratch["notes"], Data(String(repeating: "x", count: 128).utf8))
    try text.write(to: file)
    let accounts = try home.another { $0.tokenPlace = .file(file) }
    #expect(
      failure { try accounts.login(email: Household.email, with: .password(home.password)) }?.code
        == .alreadyExists)
    #expect(try Data(contentsOf: file) == text)
  }
}

private struct AdmittedJustBefore: AccessPolicy {
  let policy: any AccessPolicy

  var grants: Setting<[Grant]>? { nil }
  var knownRefusal: StoreError? { nil }
  func admit(isActivity: Bool) {}
  func confirmWrite(in catalog: Catalog) throws { try policy.confirmWrite(in: catalog) }
  func report(_ damage: StoreError, at address: Address) -> StoreError { damage }
}
