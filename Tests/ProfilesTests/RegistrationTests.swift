import DiskSimulator
import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite struct RegistrationTests {
  @Test func successfulAccountCreation() throws {
    let home = try Household()
    let user = try home.accounts.register(email: " Li@Example.ORG", password: home.password, fullName: " 李 ")
    #expect(user.email == "li@example.org" && user.fullName == "李" && user.status == .active)
    #expect(user.authMethod == .password && !user.biometricEnabled && user.lastLoginAt == nil)
    #expect(try home.accounts.user(home.accounts.id(of: "LI@example.org")) == user)
    #expect(try home.accounts.id(of: user.id.uuidString) == user.id)
    #expect(try home.accounts.list().users.map(\.email) == [Household.email, "li@example.org"])
    #expect(try Set(home.entities(Keyspaces.user).map(\.address.owner)) == [home.ada, user.id])
    #expect(failure { try home.accounts.id(of: "nobody@example.org") }?.code == .userNotFound)
  }

  @Test func accountCreationEventLogged() throws {
    let home = try Household()
    let entry = try #require(try home.entries(.accountCreated).first)
    #expect(entry.userID == home.ada && entry.timestamp.milliseconds == home.clock.now.milliseconds)
    #expect(entry.details["method"] == "password" && entry.details["emailHash"]?.count == 64)
    let other = try Household().entries(.accountCreated).first
    #expect(other?.details["emailHash"] != entry.details["emailHash"], "The hash is keyed for each store")
  }

  @Test func passwordHashingDuringRegistration() async throws {
    let place = try ScratchStore()
    let accounts = Accounts(try place.open())
    let password = try Secret(Household.passwordText)
    try await accounts.register(email: Household.email, password: password, fullName: "Ada")
    let opened = try accounts.store.opened()
    let entity = try #require(try opened.database.read { try $0.catalog.entities(of: Keyspaces.user).next() })
    let fields =
      try JSONSerialization.jsonObject(with: Data(opened.database.beginRead().document(of: entity)))
      as? [String: Any]
    let hash = try #require(fields?["passwordHash"] as? String)
    #expect(hash.hasPrefix("$2b$12$") && hash.count == 60)
    let session = try await accounts.login(email: Household.email, with: .password(password))
    try await session.save(1, forKey: "k")
    #expect(try await session.load(Int.self, forKey: "k") == 1)
    try await session.logout()
  }

  @Test func duplicateEmailRejection() throws {
    let home = try Household()
    let error = failure { try home.register("ADA@example.org") }
    #expect(
      error?.message == "An account with this email already exists" && error?.code.category == .conflict)
    #expect(try home.entities(Keyspaces.user).count == 1)
    #expect(try home.reasons(.registrationFailure) == ["email_taken"])
  }

  @Test func ofRegistrationsAtOnceExactlyOneSucceeds() throws {
    let home = try Household()
    let handles = try (0..<4).map { _ in try home.another() }
    let password = home.password
    let errors = race(4) { index in
      failure {
        try handles[index].register(
          email: index < 2 ? "new@x.org" : "NEW@x.org", password: password, fullName: "N")
      }
    }
    #expect(errors.compactMap { $0?.code } == [.emailTaken, .emailTaken, .emailTaken])
    #expect(try home.entities(Keyspaces.user).count == 2)
  }

  @Test func weakPasswordRejection() throws {
    let home = try Household()
    let before = try home.place.scratch.contents()
    let error = try #require(
      failure { try home.accounts.register(email: "missing@domain", password: Secret("weak"), fullName: "") })
    let expected: [UserMessage] = [
      .invalidEmail, .nameMissing, .passwordTooShort, .passwordNeedsUppercase, .passwordNeedsNumber,
      .passwordNeedsSpecialCharacter,
    ]
    #expect(error.code == .validationFailed && expected.allSatisfy { error.message.contains($0.text) })
    #expect(try home.place.scratch.contents() == before)
  }

  @Test func saveFailureDuringRegistration() throws {
    let disk = SimulatedDisk()
    let home = try Household { $0.fileSystem = disk.startProcess() }
    disk.limitSpace(toBlocks: 0)
    let error = failure { try home.register("new@example.org") }
    #expect(error?.message == "Unable to create account. Please try again." && error?.systemCode == ENOSPC)
    disk.limitSpace(toBlocks: nil)
    #expect(try home.reasons(.registrationFailure) == ["disk_full"])
    #expect(try home.entries(.accountCreated).count == 1 && home.entities(Keyspaces.user).count == 1)
    try home.register("new@example.org")
  }

  @Test func encryptionOperationFailure() throws {
    let home = try Household()
    let broken = try home.another(home.store) { $0.hashingCost = 99 }
    let error = failure {
      try broken.register(email: "new@example.org", password: home.password, fullName: "N")
    }
    #expect(error?.message == "Security setup failed. Please try again.")
    #expect(try home.entries(.encryptionFailure).count == 1 && home.entities(Keyspaces.user).count == 1)
  }

  @Test func sensitiveDataNotLoggedOrStoredInClear() throws {
    let home = try Household()
    let session = try home.login()
    _ = failure { try home.login("stranger@example.org", password: "Guessed-Password-1") }
    let markers = [
      Household.email, "Ada Lovelace", Household.passwordText, "stranger@example.org", "Guessed-Password-1",
    ]
    let token = session.token.withUnsafeBytes { String(decoding: $0, as: UTF8.self) }
    let log = try home.store.auditEntries().map { "\($0)" }.joined()
    let others = try [Keyspaces.session, Keyspaces.login, .setting].flatMap(home.entities).map {
      try $0.address.key + home.document($0)
    }
    #expect(
      MarkerSearch(markers + [token.suffix(64).description]).findings(in: Data((log + others.joined()).utf8))
        == [])
    #expect(try MarkerSearch(markers).findings(below: home.place.scratch.url) == [])
  }

  @Test func masterKeyProblemsHaveMessagesForUsers() throws {
    let home = try Household()
    try home.store.lock()
    #expect(failure { try home.login() }?.userMessage == .unlockToContinue)
    try ScratchStore.flip(home.place.keyFile, at: 40)
    #expect(
      failure { try home.store.unlock() }?.userMessage?.text
        == "Encryption key corrupted. App data may be inaccessible. Contact support.")
    try FileManager.default.removeItem(at: home.place.keyFile)
    #expect(failure { try home.store.unlock() }?.userMessage == .keyAccessDenied)
  }
}
