import Foundation
import Profiles
import TestSupport
import Testing

@testable import Sync

@Suite struct SharingTests {
  let folder: Folder

  init() throws { folder = try Folder() }

  @Test func twoParentsShareOneChildAndNothingElse() throws {
    let (mother, father) = try folder.pair(prefix: "child.profile.42")
    let user = try mother.register("ada@example.org")
    try mother.accounts.records(of: user).save("private-of-ada", forKey: "child.profile.42")
    try mother.put("child.profile.42", "1")
    try mother.put("child.profile.7", #""private-sibling""#)
    try syncAll([mother, father])
    #expect(try father.store.keys() == ["child.profile.42"] && father.accounts.list().users.isEmpty)
    let sent = try folder.plaintext(for: [father])
    #expect(sent.contains("child.profile.42"))
    for secret in ["private", "child.profile.7", "example.org", user.text, "audit-entry"] {
      #expect(!sent.contains(secret))
    }
  }

  @Test func aPeerCannotWriteOutsideWhatIsShared() throws {
    let (narrow, wide) = (try Device(), try Device())
    try narrow.replicator.addShare("home", remote: folder.url.path, prefix: "child.")
    try folder.join(wide, with: [narrow])
    for device in [narrow, wide] { try device.put("diary", #""\#(try device.identity.id)""#) }
    try wide.put("child.1", "1")
    try wide.accounts.records(of: wide.register("eve@example.org")).save(1, forKey: "child.2")
    try wide.sync()
    #expect(try narrow.sync().notices.map(\.code) == [.outsideShare])
    try wide.store.erase(keys: ["diary"])
    try syncAll([wide, narrow])
    #expect(
      try narrow.store.keys() == ["child.1", "diary"] && narrow.get("diary") == #""\#(narrow.identity.id)""#)
    #expect(
      try narrow.accounts.list().users.isEmpty && narrow.store.status().recordCount == 2
        && narrow.conflicts().isEmpty)
    #expect(try Set(narrow.store.auditEntries().map(\.deviceID)).count == 1)
  }

  @Test func aPeerCannotDisplaceARecordThatIsNotShared() throws {
    let (owner, peer) = try folder.pair(prefix: "a.")
    _ = try owner.store.addIndex(Index("badge", field: "badge", isUnique: true))
    try owner.put("z.private", #"{"badge":1}"#)
    try peer.put("a.shared", #"{"badge":1}"#)
    try syncAll([peer, owner])
    #expect(try owner.store.keys() == ["z.private"] && peer.store.keys() == [])
    #expect(try peer.conflicts() == ["a.shared": ["deleted", #"{"badge":1}"#]])
  }

  @Test func oneUsersRecordsLandUnderTheOtherStoresUser() throws {
    let devices = [try Device(), try Device()]
    let users = try devices.map { try $0.register("ada@example.org") }
    for (device, user) in zip(devices, users) {
      try device.replicator.addShare("home", remote: folder.url.path, user: user)
    }
    try introduce(devices[0], to: [devices[1]])
    try devices[0].accounts.records(of: users[0]).save(1, forKey: "note")
    try devices[0].accounts.records(of: devices[0].register("bob@example.org")).save(2, forKey: "other")
    try devices[0].put("ownerless", "3")
    try syncAll(devices)
    let records = devices[1].accounts.records(of: users[1])
    #expect(try records.keys() == ["note"] && devices[1].store.status().recordCount == 1)

    // Erasing the user in one store erases what was shared, but not the other's account or later records.
    try devices[0].accounts.erase(users[0])
    try records.save(4, forKey: "later")
    try syncAll(devices)
    #expect(try records.keys() == ["later"] && devices[1].accounts.list().users.count == 1)
    #expect(try devices[0].store.records(ownedBy: users[0]).keys() == [])
  }

  @Test func aShareThatIsOneUsersOnOneSideOnlyIsRefused() throws {
    let (whole, narrow) = (try Device(), try Device())
    let user = UUID()
    try narrow.replicator.addShare("home", remote: folder.url.path, user: user)
    try folder.join(whole, with: [narrow])
    try narrow.store.records(ownedBy: user).save(1, forKey: "k")
    try narrow.sync()
    #expect(try whole.sync().refusals.map(\.code) == [.changeSetRefused] && whole.store.keys() == [])
  }

  @Test func aSharesNameMaySpellItsAccentsEitherWay() throws {
    let (first, second) = (try Device(), try Device())
    let (composed, decomposed) = ("b\u{E9}b\u{E9}", "be\u{301}be\u{301}")
    try first.replicator.addShare(composed, remote: folder.url.path)
    try second.replicator.addShare(decomposed, remote: folder.url.path)
    try introduce(first, to: [second], in: decomposed)
    try first.put("k", "1")
    try first.sync(composed)
    #expect(try second.sync(decomposed).received == 1)
    #expect(try !second.sync(decomposed).sentSnapshot)
  }

  @Test func aChangePassesFromOneShareIntoAnother() throws {
    let (laptop, desktop) = try folder.pair()
    let father = try Device()
    for device in [laptop, father] {
      try device.replicator.addShare("family", remote: folder.url.path, prefix: "child.")
    }
    try introduce(laptop, to: [father], in: "family")
    try father.put("child.1", "1")
    try desktop.put("child.2", "2")
    try desktop.put("diary", "3")
    try syncAll([laptop, desktop, father])
    #expect(
      try father.store.keys() == ["child.1", "child.2"]
        && desktop.store.keys() == ["child.1", "child.2", "diary"])
  }

  @Test func aWholeStoreCarriesAccountsAndOneCentralLogButNoSession() throws {
    let (first, second) = try folder.pair()
    let user = try first.register("ada@example.org")
    let session = try first.accounts.login(
      email: "ada@example.org", with: .password(Secret("Correct-horse-1")))
    try session.save(1, forKey: "note")
    try syncAll([first, second])
    #expect(
      try second.store.opened().database.beginRead().catalog.entities(of: Keyspaces.session).take().isEmpty)
    let there = try second.accounts.login(
      email: "ada@example.org", with: .password(Secret("Correct-horse-1")))
    #expect(try there.text("note") == "1")

    try first.sync(snapshot: true)
    try syncAll([first, second])
    let logins = try [first, second].map {
      try $0.store.auditEntries(matching: AuditQuery(types: [.loginSuccess], userID: user))
    }
    #expect(logins[0] == logins[1] && logins[0].count == 2 && Set(logins[0].map(\.deviceID)).count == 2)
    let disclosures = try second.store.auditEntries(
      matching: AuditQuery(types: [.syncSent, .syncReceived], key: "note"))
    #expect(Set(disclosures.map(\.type)) == [.syncSent, .syncReceived])
    #expect(try first.conflicts().isEmpty)
  }

  @Test func theRemoteHoldsNoPlaintext() throws {
    let (first, second) = try folder.pair()
    let user = try first.register("marker.email@example.org")
    try first.accounts.records(of: user).save("marker-owned-value", forKey: "marker.owned.key")
    try first.put("marker.plain.key", #""marker-plain-value""#)
    try second.put("marker.plain.key", #""marker-losing-value""#)
    for device in [first, second] {
      try device.replicator.addShare(
        "marker-share-name", remote: folder.url.path, user: user, prefix: "marker.owned")
    }
    try introduce(first, to: [second], in: "marker-share-name")
    try syncAll([first, second])
    let markers = [
      "marker.email", "marker-owned-value", "marker.owned", "marker.plain.key", "marker-plain-value",
      "marker-losing-value",
      "Ada Lovelace", user.text,
    ]
    let plaintext = try folder.plaintext(for: [first, second])
    #expect(markers.allSatisfy(plaintext.contains))
    let search = MarkerSearch(markers + ["marker-share-name", user.uuidString, first.store.id.text])
    #expect(try search.findings(below: folder.url) == [])
    #expect(try folder.files.values.allSatisfy { $0.firstRange(of: user.bytes) == nil })
    #expect(try MarkerSearch(markers).findings(below: first.place.scratch.url) == [])
  }
}
