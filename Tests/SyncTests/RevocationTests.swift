import Foundation
import TestSupport
import Testing

@testable import Sync

@Suite struct RevocationTests {
  let folder: Folder
  let owner: Device
  let other: Device
  let lost: Device

  init() throws {
    folder = try Folder()
    let devices = try folder.devices(3)
    (owner, other, lost) = (devices[0], devices[1], devices[2])
  }

  @Test func aRevocationTravelsAndCutsBothWays() throws {
    try lost.put("accepted", "1")
    let last = try lost.sync().sentChangeSet
    try owner.sync()
    try owner.replicator.revoke(lost.identity, in: "home")
    try owner.put("newer", #""after-revocation""#)
    try owner.sync()
    try lost.put("late", "2")
    try lost.sync()

    try other.put("newest", #""after-revocation""#)
    #expect(try other.sync().notices.map(\.code) == [.deviceRevoked])
    #expect(try other.replicator.shares()[0].revoked.map(\.lastAccepted) == [last])
    try syncAll([owner, other])
    for device in [owner, other] { #expect(try device.store.keys() == ["accepted", "newer", "newest"]) }
    #expect(try lost.sync().notices.map(\.code) == [.noPeer, .noPeer])
    #expect(try !folder.plaintext(for: [lost]).contains("after-revocation"))
    #expect(failure { try other.replicator.trust(lost.identity, in: "home") }?.code == .deviceRevoked)

    // A snapshot replaces the revoked device's change sets too.
    try owner.sync(snapshot: true)
    let stream = ChangeSetName.stream(of: try lost.identity, in: "home")
    #expect(try !folder.files.keys.contains { $0.hasPrefix(stream) })

    _ = try lost.replicator.renewIdentity()
    try introduce(lost, to: [owner, other])
    try syncAll([owner, other, lost])
    #expect(
      try lost.store.keys() == ["accepted", "late", "newer", "newest"]
        && owner.store.keys() == lost.store.keys())
  }

  @Test func whatWasTakenBeforeTheRevocationArrivedIsReportedAndConverges() throws {
    try owner.replicator.revoke(lost.identity, in: "home")
    try lost.put("slipped", "1")
    try lost.sync()
    try other.sync()
    try owner.sync()
    #expect(try other.sync().notices.first?.message.contains("had already taken") == true)
    #expect(try owner.get("slipped") == "1")
  }

  @Test func aRevokedDeviceRevokesNobody() throws {
    let fourth = try Device()
    try folder.join(fourth, with: [owner, other, lost])
    try syncAll([owner, other, lost, fourth])
    try lost.replicator.revoke(fourth.identity, in: "home")
    try owner.replicator.revoke(lost.identity, in: "home")
    for device in [lost, owner, other] { try device.sync() }
    #expect(try other.replicator.shares()[0].revoked.map(\.identity) == [lost.identity])
  }

  @Test func devicesThatRevokeEachOtherAreBothRevoked() throws {
    try lost.replicator.revoke(owner.identity, in: "home")
    try owner.replicator.revoke(lost.identity, in: "home")
    for device in [lost, owner, other] { try device.sync() }
    #expect(try other.replicator.shares()[0].trusted.isEmpty)
  }
}
