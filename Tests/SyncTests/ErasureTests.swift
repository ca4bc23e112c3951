import Foundation
import Profiles
import TestSupport
import Testing

@testable import Sync

@Suite struct ErasureTests {
  let folder: Folder

  init() throws { folder = try Folder() }

  @Test func aDeviceThatWasLongAwayBringsNothingBack() throws {
    let devices = try folder.devices(3)
    let (first, second, away) = (devices[0], devices[1], devices[2])
    for key in ["deleted", "erased"] { try first.put(key, #""old-\#(key)""#) }
    try syncAll(devices)
    try away.put("erased", #""old-edited""#)
    try first.store.delete(forKey: "deleted")
    try first.store.erase(keys: ["erased"])
    try syncAll([first, second])
    for device in [first, second] { try device.sync(snapshot: true) }
    try syncAll([away, first, second])
    for device in devices { #expect(try device.store.keys() == [] && !device.holds("old-")) }
    #expect(try !folder.plaintext(for: devices).contains("old-"))

    try away.put("erased", "1")
    try syncAll(devices)
    #expect(try first.get("erased") == "1" && first.conflicts().isEmpty)
  }

  @Test func aKeyThatIsErasedAndUsedAgainBeforeASyncKeepsItsNewValue() throws {
    let (first, second) = try folder.pair()
    try first.put("k", #""secret""#)
    try syncAll([first, second])
    try first.store.erase(keys: ["k"])
    try first.put("k", "2")
    try syncAll([first, second])
    #expect(try second.get("k") == "2" && !folder.plaintext(for: [first, second]).contains("secret"))
  }

  @Test(arguments: [true, false]) func erasingTakesTheLosersOfConflictsAtOnce(isDeleted: Bool) throws {
    let (first, second) = try folder.pair()
    try first.put("k", "0")
    try syncAll([first, second])
    if isDeleted { try first.store.delete(forKey: "k") } else { try first.put("k", #""secret-1""#) }
    try second.put("k", #""secret-2""#)
    try syncAll([first, second])
    #expect(try first.conflicts().count == 1)
    try first.store.erase(keys: ["k"])
    #expect(try !first.holds("secret-"))
    try syncAll([first, second])
    #expect(try !second.holds("secret-"))
  }

  @Test func anErasedUserIsGoneFromEveryDeviceAndFromTheRemote() throws {
    let devices = try folder.devices(3)
    let (first, second, away) = (devices[0], devices[1], devices[2])
    let user = try first.register("secret@example.org")
    func records(on device: Device) -> some RecordStore { device.store.records(ownedBy: user) }
    for key in ["a", "b"] { try records(on: first).save("secret-\(key)", forKey: key) }
    try syncAll(devices)
    try records(on: first).delete(forKey: "b")
    for (index, device) in [first, second].enumerated() {
      try records(on: device).save("secret-\(index)", forKey: "a")
    }
    try syncAll([first, second])
    try records(on: away).save("secret-new", forKey: "c")
    #expect(try folder.plaintext(for: devices).contains("secret@") && first.conflicts().count == 1)

    try first.accounts.erase(user)
    #expect(try !first.holds("secret"))
    try syncAll([away, first, second])
    for device in devices {
      #expect(
        try !device.holds("secret") && device.accounts.list().users.isEmpty
          && device.store.status().recordCount == 0)
      #expect(try device.store.verify().problems.isEmpty)
    }
    #expect(try !folder.plaintext(for: devices).contains("secret"))

    let again = try second.register("secret@example.org")
    try syncAll(devices)
    #expect(try first.accounts.id(of: "secret@example.org") == again)
  }
}
