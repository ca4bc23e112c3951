import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

@Suite(.enabled(if: PrivateTPM.isAvailable, "swtpm or tpm2-tools is not installed")) struct TPMTests {
  let tpm: PrivateTPM
  let place: KeyPlace

  init() throws {
    tpm = try PrivateTPM()
    place = try KeyPlace(reaching: tpm.environment)
  }

  func open(pin: String) throws -> MasterKeys { try place.open(Credentials(pin: Secret(pin))) }

  @Test func opensAfterARebootAndAfterARotationWithoutIt() throws {
    _ = try place.create(.tpm()).addSlot(.cheap("spare"))
    try tpm.stop()
    #expect(try place.refusal { try place.open() }?.code == .tpmUnavailable)
    let rotated = try place.open(passphrase: "spare")
    _ = try rotated.addGeneration()
    try tpm.restart()
    #expect(try place.open().spelled == rotated.spelled)
  }

  @Test func anotherTPMDoesNotOpenItAndAsksForNoPIN() throws {
    try place.create(.tpm(pin: Secret("2468")))
    let other = try PrivateTPM()
    defer { withExtendedLifetime(other) {} }
    var moved = place
    moved.environment.merge(other.environment) { $1 }
    let credentials = Credentials(askPIN: { throw CancellationError() })
    #expect(try place.refusal { try moved.open(credentials) }?.code == .wrongTPM)
    moved.environment["PATH"] = place.scratch.url.path
    #expect(failure { try moved.open() }?.hint.contains("tpm2-tools") == true)
  }

  @Test func wrongPINsLeadToALockoutThatSparesSlotsWithoutOne() throws {
    let created = try place.create(.tpm(pin: Secret("2468")))
    let withoutPIN = place.at("other.key")
    try withoutPIN.create(.tpm())
    #expect(failure { try place.open() }?.code == .pinRequired)
    #expect(failure { try open(pin: "") }?.code == .pinRequired)
    for _ in 1...3 { #expect(try place.refusal { try open(pin: "1357") }?.code == .wrongPIN) }
    #expect(try place.refusal { try open(pin: "2468") }?.code == .tpmLockout)
    #expect(try withoutPIN.open().serial == 1)
    try tpm.endLockout()
    #expect(try open(pin: "2468").spelled == created.spelled)
  }

  @Test func everyByteOfALongPINCountsInEitherSpelling() throws {
    let start = "hex:" + String(repeating: "7", count: 200)
    try place.create(.tpm(pin: Secret(start + "\u{E9}")))
    #expect(failure { try open(pin: start + "e") }?.code == .wrongPIN)
    #expect(try open(pin: start + "e\u{301}").serial == 1)
  }

  @Test func anEmptyPINMakesNoSlot() throws {
    #expect(try place.refusal { try place.create(.tpm(pin: Secret(""))) }?.code == .invalidArgument)
  }

  @Test func aLockoutAfterPowerCutsNamesThem() throws {
    try place.create(.tpm(pin: Secret("2468")))
    for _ in 1...3 {
      _ = try open(pin: "2468")
      try tpm.cutPower()
    }
    let error = failure { try open(pin: "2468") }
    #expect(error?.code == .tpmLockout && error?.message.contains("power cut") == true)
  }
}
