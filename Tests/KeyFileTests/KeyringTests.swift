import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

@Suite(.enabled(if: PrivateKeyring.isAvailable, "gnome-keyring, dbus or libsecret-tools is not installed"))
struct KeyringTests {
  let keyring: PrivateKeyring
  var place: KeyPlace

  init() throws {
    keyring = try PrivateKeyring()
    place = try KeyPlace(reaching: keyring.environment)
  }

  @Test func opensAfterARestartAndAfterARotationWithoutIt() throws {
    _ = try place.create(.keyring).addSlot(.cheap("spare"))
    try keyring.stop()
    let rotated = try place.open(passphrase: "spare")
    _ = try rotated.addGeneration()
    try keyring.restart()
    #expect(try place.open().spelled == rotated.spelled)
    #expect(try keyring.secrets().count == 1)
    #expect(try Set(keyring.secrets()).isDisjoint(with: rotated.spelled.values))
  }

  @Test mutating func eachFailureHasItsOwnNameAndMakesNoKey() throws {
    let place = place
    try place.create(.keyring)
    try keyring.lock()
    #expect(try place.refusal { try place.open() }?.code == .keyringLocked)
    #expect(try place.refusal { try place.at("other.key").create(.keyring) }?.code == .keyringLocked)
    try keyring.stop()
    #expect(try place.refusal { try place.open() }?.code == .keyringUnavailable)
    #expect(try place.refusal { try place.at("other.key").create(.keyring) }?.code == .keyringUnavailable)
    try keyring.restart()
    try keyring.clear()
    #expect(try place.refusal { try place.open() }?.code == .keyringItemMissing)
    #expect(try keyring.secrets().isEmpty)

    self.place.environment["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=\(place.scratch["nowhere"].path)"
    #expect(failure { try self.place.open() }?.code == .keyringUnavailable)
    self.place.environment["PATH"] = place.scratch.url.path
    #expect(failure { try self.place.open() }?.hint.contains("libsecret-tools") == true)
  }

  @Test func whenNoSlotOpensEachGivesItsReason() throws {
    _ = try place.create(.keyring).addSlot(.cheap("spare"))
    try keyring.lock()
    let error = failure { try place.open() }
    #expect(error?.code == .keyringLocked)
    #expect(error?.remedies.contains(.givePassphrase) == true)
    #expect(failure { try place.open(passphrase: "wrong") }?.code == .wrongPassphrase)
  }

  @Test func anItemGoesWithItsSlot() throws {
    let keys = try place.create(.keyring)
    let second = try keys.addSlot(.keyring)
    #expect(try keyring.secrets().count == 2)
    _ = try keys.removeSlot(second.id)
    try place.link("dangling", to: "absent")
    #expect(failure { try place.at("dangling").create(.keyring) }?.code == .alreadyExists)
    #expect(try keyring.secrets().count == 1)
    try place.open().destroy()
    #expect(try keyring.secrets().isEmpty)
    #expect(place.warnings.withLock { $0.isEmpty })
  }

  @Test func destroyingACopyDoesNotLockTheOriginalOut() throws {
    try place.create(.keyring)
    let copy = place.at("copy.key")
    try copy.write(place.read())
    try copy.open().destroy()
    #expect(try place.open().serial == 1)
    #expect(place.warnings.withLock { $0.map(\.code) } == [.keyringItemLeft])
  }

  /// This is how KeePassXC answers while it is locked.
  @Test func aLockedKeyringThatListsNothingIsCalledLocked() throws {
    try place.create(.keyring)
    try keyring.clear()
    try keyring.lock()
    #expect(try place.refusal { try place.open() }?.code == .keyringLocked)
  }
}
