import Foundation
import Primitives
import TestSupport
import Testing

@testable import KeyFile

@Suite struct PassphraseTests {
  let place: KeyPlace

  init() throws { place = try KeyPlace() }

  @Test func theRightTheWrongAndNoPassphraseEachHaveTheirAnswer() throws {
    let created = try place.create(.cheap("correct horse"))
    #expect(try place.open(passphrase: "correct horse").spelled == created.spelled)
    for wrong in ["correct horse ", "Correct horse", ""] {
      #expect(try place.refusal { try place.open(passphrase: wrong) }?.code == .wrongPassphrase)
    }
    #expect(try place.refusal { try place.open() }?.code == .passphraseRequired)
  }

  @Test func newSlotsCost64MiBAndThreePasses() throws {
    try place.create(.passphrase(Secret("correct horse")))
    let stored = try #require(SealedKeyFile(parsing: Secret(bytes: place.read())).entries.first).stored
    #expect(
      try PassphraseMethod.decode(stored.parametersAndBox.parameters).cost
        == Argon2(passes: 3, memoryKiB: 65536))
  }

  @Test func bothSpellingsOfAnAccentAreOnePassphrase() throws {
    try place.create(.cheap("caf\u{E9}"))
    #expect(try place.open(passphrase: "cafe\u{301}").serial == 1)
  }

  @Test(arguments: [73, 1000, 1024]) func everyByteCounts(length: Int) throws {
    let start = String(repeating: "a", count: length - 1)
    try place.create(.cheap(start + "b"))
    #expect(try place.open(passphrase: start + "b").serial == 1)
    #expect(failure { try place.open(passphrase: start + "c") }?.code == .wrongPassphrase)
  }

  @Test func anEmptyOrOverlongPassphraseMakesNothing() throws {
    #expect(failure { try place.create(.cheap("")) }?.code == .invalidArgument)
    #expect(failure { try place.create(.cheap(String(repeating: "a", count: 1025))) }?.code == .limitExceeded)
    #expect(try FileManager.default.contentsOfDirectory(atPath: place.scratch.url.path).isEmpty)
  }

  @Test func theQuestionComesLastAndOnlyOnce() throws {
    let keys = try place.create(.cheap("first"))
    _ = try keys.addSlot(.cheap("second"))
    _ = try keys.addSlot(.file)
    let questions = Locked(0)
    let credentials = Credentials(askPassphrase: {
      questions.withLock { $0 += 1 }
      return try Secret("second")
    })
    _ = try place.open(credentials)
    #expect(questions.withLock { $0 } == 0)
    _ = try keys.removeSlot("file")
    try place.open(credentials).reload()
    #expect(questions.withLock { $0 } == 1)
  }

  @Test func aPromptsOwnFailureReachesTheCaller() throws {
    try place.create(.cheap("first"))
    #expect(throws: CancellationError.self) {
      try place.open(Credentials(askPassphrase: { throw CancellationError() }))
    }
  }

  @Test func changingAPassphraseReplacesTheSlotThatWasOpened() throws {
    let keys = try place.create(.cheap("mine"))
    _ = try keys.addSlot(.cheap("yours"))
    let (changer, bystander) = (try place.open(passphrase: "mine"), try place.open(passphrase: "mine"))
    _ = try changer.changePassphrase(to: Secret("new"), slot: nil, cost: .cheapest)
    #expect(try changer.addGeneration() == 2)
    #expect(failure { try place.open(passphrase: "mine") }?.code == .wrongPassphrase)
    #expect(try place.open(passphrase: "new").spelled == changer.spelled)
    #expect(try place.open(passphrase: "yours").spelled == changer.spelled)
    #expect(failure { try bystander.reload() }?.code == .slotRemoved)
  }

  @Test func aPassphraseToChangeMustBeClear() throws {
    let keys = try place.create()
    let new = try Secret("new")
    #expect(try place.refusal { try keys.changePassphrase(to: new, slot: nil) }?.code == .slotNotFound)
    let first = try keys.addSlot(.cheap("one"))
    _ = try keys.addSlot(.cheap("two"))
    let other = try place.open()
    #expect(try place.refusal { try other.changePassphrase(to: new, slot: nil) }?.code == .invalidArgument)
    #expect(try place.refusal { try other.changePassphrase(to: new, slot: "file") }?.code == .slotNotFound)
    _ = try other.changePassphrase(to: new, slot: first.id, cost: .cheapest)
    #expect(other.slots.count == 3 && !other.slots.contains(first))
  }
}
