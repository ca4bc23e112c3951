import Foundation
import Profiles
import TestSupport
import Testing

@Suite struct TamperingTests {
  let home: Household

  init() throws { home = try Household() }

  @Test func decryptionFailureDueToTampering() throws {
    let session = try home.login()
    try session.save("x", forKey: "note")
    try home.flip(.record, of: home.ada)
    let error = failure { try session.loadJSON(forKey: "note") as Any }
    #expect(
      error?.message == "Data integrity check failed. Please contact support."
        && error?.code == .recordDamaged)
    let alert = try #require(try home.entries(.securityAlertTampering).first)
    #expect(
      alert.isFlagged && alert.userID == home.ada && alert.keys == ["note"]
        && alert.details["action"] == "account_locked")
    #expect(try home.accounts.user(home.ada).status == .securityLocked)
    #expect(failure { try session.keys() }?.code == .accountLocked)
    #expect(
      failure { try home.login() }?.message == "Account security verification failed. Please contact support."
    )
    #expect(failure { try home.login(password: "wrong") }?.code == .invalidCredentials)
  }

  @Test func aDamagedAccountIsLockedAndTheOthersGoOn() throws {
    let bob = try home.register("bob@example.org")
    try home.flip(Keyspaces.user, of: home.ada)
    #expect(failure { try home.login() }?.code == .recordDamaged)
    #expect(try home.login("bob@example.org").userID == bob)
    try home.register("eve@example.org")
    #expect(failure { try home.register(Household.email) }?.code == .emailTaken)
    let list = try home.accounts.list()
    #expect(list.users.count == 2 && list.damaged == [home.ada])
  }

  @Test(arguments: ["user", "record", "setting"])
  func unlockLiftsTheLockOnceTheDamageIsRepaired(kindName: String) throws {
    let kind = try #require(Keyspaces.kinds.keyspace(named: kindName))
    try home.login().save("x", forKey: "note")
    try home.flip(kind, of: home.ada)
    #expect(
      failure {
        (try home.accounts.user(home.ada), try home.accounts.records(of: home.ada).loadJSON(forKey: "note"))
      } != nil)
    #expect(failure { try home.accounts.unlock(home.ada) }?.code == .recordDamaged)
    try home.flip(kind, of: home.ada)
    #expect(failure { try home.login() }?.code == .accountLocked)
    try home.accounts.unlock(home.ada)
    #expect(try home.login().user().status == .active && home.entries(.accountUnlocked).count == 1)
  }

  @Test func aDamagedSessionLocksItsAccountAlone() throws {
    try home.register("bob@example.org")
    let token = try home.login().token
    try home.flip(Keyspaces.session, of: home.ada)
    home.clock.suspend(for: .seconds(400))
    try home.login("bob@example.org")
    #expect(failure { try home.accounts.resume(token: token) }?.code == .recordDamaged)
    #expect(try home.accounts.list().users.map(\.status) == [.securityLocked, .active])
  }

  @Test func aDamagedSharedRecordIsFlaggedAndLocksNobody() throws {
    let records = try home.accounts.records(of: home.login(), granting: ["child."])
    try records.save("x", forKey: "child.1")
    try home.flip(.record, of: nil)
    #expect(failure { try records.loadJSON(forKey: "child.1") as Any }?.code == .recordDamaged)
    #expect(
      try home.entries(.securityAlertTampering).count == 1 && home.accounts.user(home.ada).status == .active)
  }

  @Test func aDamagedCountOfAttemptsIsNoFreshStart() throws {
    _ = failure { try home.login(password: "wrong") }
    try home.flip(Keyspaces.login, of: nil)
    #expect(failure { try home.login() }?.code == .recordDamaged)
    try home.accounts.unlock(home.ada)
    try home.login()
  }

  @Test(arguments: ["email-key", "email/"])
  func theWayFromAnEmailToItsAccountCanBeRepaired(key: String) throws {
    let file = try home.flip(.setting, of: nil, key: key)
    try SecureStore.repair(
      at: home.place.directory, keyFile: home.place.keyFile, plan: RepairPlan(drops: [file]))
    if key == "email/" { try home.accounts.unlock(home.ada) }
    #expect(failure { try home.register(Household.email) }?.code == .emailTaken)
    #expect(try home.login().userID == home.ada)
  }

  @Test(arguments: [true, false], [true, false])
  func damageLocksTheAccountEvenIfTheAppCatchesTheError(inTransaction: Bool, byFinding: Bool) throws {
    let session = try home.login()
    try session.save("x", forKey: "note")
    try home.flip(.record, of: home.ada)
    let read: (Snapshot) -> Data? = {
      try? byFinding ? $0.find(where: []).first?.json : $0.loadJSON(forKey: "note")
    }
    #expect(try (inTransaction ? session.transaction(read) : session.snapshot(read)) == nil)
    #expect(try home.entries(.securityAlertTampering).map(\.keys) == [["note"]])
    #expect(try home.accounts.user(home.ada).status == .securityLocked)
  }

  @Test func aDamagedRecordWithNoOwnerIsFlaggedWhereReadsAreLogged() throws {
    let home = try Household { $0.logsReads = true }
    try home.store.save("x", forKey: "Patient/1")
    try home.flip(.record, of: nil)
    #expect(
      failure { try home.store.snapshot { try $0.loadJSON(forKey: "Patient/1") } as Any }?.code
        == .recordDamaged)
    #expect(
      try home.store.auditEntries(matching: AuditQuery(isFlaggedOnly: true)).map(\.keys) == [["Patient/1"]])
  }

  @Test func aLoginThatDamageOrTheReaderRefusesIsALoggedFailure() throws {
    try home.accounts.enableBiometric(for: home.ada)
    home.reader.answer { false }
    #expect(failure { try home.login() }?.code == .biometricFailed)
    try home.flip(Keyspaces.user, of: home.ada)
    #expect(failure { try home.login() }?.code == .recordDamaged)
    #expect(try home.reasons(.loginFailure) == ["biometric_failed", "record_damaged"])
  }

  @Test func erasureTellsOfDroppedFilesAndPurgingOfDamagedAccounts() throws {
    let warnings = Locked<[StoreError.Code]>([])
    let home = try Household { $0.onWarning = { warning in warnings.withLock { $0.append(warning.code) } } }
    let records = home.accounts.records(of: home.ada)
    for key in ["a", "b", "c"] { try records.save("x", forKey: key) }
    try records.erase(keys: ["a"])
    #expect(warnings.withLock { $0.isEmpty })
    let file = try home.flip(.record, of: home.ada, key: "b")
    try SecureStore.repair(
      at: home.place.directory, keyFile: home.place.keyFile, plan: RepairPlan(drops: [file]))
    try records.erase(keys: ["c"])
    try home.accounts.delete(home.ada, retainingForDays: 0)
    try home.flip(Keyspaces.user, of: home.ada)
    #expect(try home.accounts.purge().isEmpty)
    try home.accounts.erase(home.ada)
    #expect(warnings.withLock { $0 } == [.droppedFilesRemain, .recordDamaged, .droppedFilesRemain])
  }
}
