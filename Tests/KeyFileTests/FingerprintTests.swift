import Foundation
import KeyFile
import Primitives
import TestSupport
import Testing

@Suite(
  .enabled(if: PrivateFingerprintReader.isAvailable, "fprintd, dbus or python3-dbusmock is not installed"))
struct FingerprintTests {
  let prompts = Locked<[String]>([])

  func check(_ device: PrivateFingerprintReader) -> FingerprintReader {
    var reader = FingerprintReader { [prompts] text in prompts.withLock { $0.append(text) } }
    reader.environment = device.environment
    reader.timeLimit = .seconds(120)
    return reader
  }

  @Test func onlyAMatchPasses() throws {
    let device = try PrivateFingerprintReader()
    var reader = check(device)
    try device.enrol("mine")
    #expect(try device.touching("mine") { try reader.verify(reason: "log in") } == true)
    #expect(prompts.withLock { $0 } == ["Touch the fingerprint reader to log in."])
    #expect(try device.touching("other") { try reader.verify(reason: "log in") } == false)
    #expect(try device.sending(["RETRY 1", "SCAN mine"]) { try reader.verify(reason: "log in") } == true)
    #expect(
      try device.sending(["ERROR 0"]) { failure { try reader.verify(reason: "log in") } }?.code
        == .presenceUnavailable)

    reader.timeLimit = .milliseconds(300)
    #expect(
      failure { try reader.verify(reason: "log in") }?.message
        == "The fingerprint reader gave no answer in time.")
    try device.stop()
    #expect(
      failure { try check(device).verify(reason: "log in") }?.message.contains("service failed") == true)
  }

  @Test func withNoReaderOrNoToolNoOneIsAskedToTouchIt() throws {
    let device = try PrivateFingerprintReader(isConnected: false)
    defer { withExtendedLifetime(device) {} }
    var reader = check(device)
    #expect(failure { try reader.verify(reason: "log in") }?.message == "There is no fingerprint reader.")
    reader.environment?["PATH"] = ""
    #expect(failure { try reader.verify(reason: "log in") }?.hint.contains("apt install fprintd") == true)
    #expect(prompts.withLock { $0.isEmpty })
  }

  @Test func theEnrolmentChangesWithTheFingers() throws {
    let device = try PrivateFingerprintReader()
    defer { withExtendedLifetime(device) {} }
    let reader = check(device)
    #expect(failure { try reader.enrolment() }?.hint.contains("fprintd-enroll") == true)
    try device.enrol("mine")
    let first = try reader.enrolment()
    #expect(try reader.enrolment() == first)
    try device.enrol("other", as: "left-thumb")
    #expect(try reader.enrolment() != first)
  }

  @Test func aSlotCanRequireAMatch() throws {
    let (device, place) = (try PrivateFingerprintReader(), try KeyPlace())
    let reader = check(device)
    try device.enrol("mine")
    let slot = try NewSlot.cheap("first").requiringPresence(reader)
    #expect(
      try device.touching("other") { try place.refusal { try place.create(slot) } }?.code == .presenceRefused)
    _ = try device.touching("mine") { try place.create(slot) }

    #expect(
      try device.touching("other") { failure { try place.open(slot.credentials) } }?.code == .presenceRefused)
    let keys = try device.touching("mine") { try place.open(slot.credentials) }
    let changed = try device.touching("mine") {
      try keys.changePassphrase(to: Secret("next"), slot: nil, cost: .cheapest)
    }
    #expect(changed.requiresPresence)

    try device.stop()
    #expect(failure { try place.open(slot.credentials) }?.code == .presenceUnavailable)
    _ = try keys.addSlot(.cheap("first"))
    #expect(try place.open(slot.credentials).serial == 3)
  }
}
