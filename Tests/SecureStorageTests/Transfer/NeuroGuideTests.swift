import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct NeuroGuideTests {
  let place: ScratchStore
  let store: SecureStore
  let key: Secret
  var directory: URL { place.scratch["Documents/SecureStorage"] }

  init() throws {
    place = try ScratchStore()
    store = try place.open()
    key = try .random(count: 32)
    try FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
    try write("{\"a\": 1}", as: "child.profile.enc")
    try write("[]", as: "list.enc")
  }

  private func write(_ text: String, as name: String) throws {
    try Data(SealingKey(key).seal(Bytes(text.utf8), associatedData: [])).write(
      to: directory.appending(path: name))
  }

  @Test func listsWhatItPassesOverAndTouchesNothing() throws {
    for name in [".DS_Store", "._list.enc", "photo.enc"] { try write("not JSON", as: name) }
    let before = try place.scratch.contents(of: "Documents")
    let summary = try store.importNeuroGuide(at: place.scratch["Documents"], masterKey: key)
    #expect(
      try store.documentsByKey() == ["child.profile": Data("{\"a\": 1}".utf8), "list": Data("[]".utf8)])
    #expect(summary.notes.count == 3)
    #expect(zip(summary.notes, [".DS_Store", "._list.enc", "photo.enc"]).allSatisfy { $0.contains($1) })
    #expect(try place.scratch.contents(of: "Documents") == before)
  }

  @Test func tellsAWrongKeyFromADamagedFile() throws {
    #expect(
      failure { try store.importNeuroGuide(at: directory, masterKey: .random(count: 32)) }?.code == .wrongKey)
    try ScratchStore.flip(directory.appending(path: "list.enc"), at: 13)
    let error = failure { try store.importNeuroGuide(at: directory, masterKey: key) }
    #expect(error?.code == .recordDamaged && error?.message.contains("list.enc") == true)
    #expect(try store.keys().isEmpty)
  }

  @Test func refusesOtherDirectories() throws {
    try store.save(1, forKey: "a")
    for url in [place.directory, place.scratch["keys"], place.scratch["absent"], place.keyFile] {
      #expect(failure { try store.importNeuroGuide(at: url, masterKey: key) }?.code == .invalidArgument)
    }
  }

  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func theAppsModelsLoadUnchanged() async throws {
    struct ChildProfile: Decodable {
      let id: UUID
      let name: String
      let photoData: Data?
      let createdAt: Date
    }
    let file = try Secret(bytes: Data(contentsOf: Samples.url("neuroguide/master.key")))
    try await store.importNeuroGuide(
      at: Samples.url("neuroguide/SecureStorage"), masterKey: .masterKey(from: file))
    let profile = try #require(try await store.load(ChildProfile.self, forKey: "child.profile"))
    #expect(profile.name == "Zoë Sample" && profile.photoData?.isEmpty == false)
    #expect(Calendar(identifier: .gregorian).component(.year, from: profile.createdAt) > 2020)
    #expect(try await store.load(UUID.self, forKey: "child.profile.active.id") == profile.id)
  }
}
