import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct ErasureTests {
  /// Erases `k` while a reader holds its file, and returns that file's name.
  private func eraseBesideReader(_ store: SecureStore, in place: ScratchStore) throws -> String {
    try store.save("secret", forKey: "k")
    let file = try store.inspect(key: "k").file
    let eraser = try place.open { $0.wait = .milliseconds(20) }
    let error = try store.snapshot { _ in
      defer { try? eraser.close() }
      return failure { try eraser.erase(keys: ["k"]) }
    }
    #expect(error?.code == .busy && error?.message.hasPrefix("The erasure is committed") == true)
    #expect(try !store.exists(forKey: "k") && place.entityFiles().contains(file))
    return file
  }

  @Test func aRetryFinishesTheCleanUp() throws {
    let place = try ScratchStore()
    let store = try place.open()
    let file = try eraseBesideReader(store, in: place)
    try store.erase(keys: ["k"])
    #expect(try !place.entityFiles().contains(file))
    #expect(failure { try store.erase(keys: ["k"]) }?.code == .recordNotFound)
  }

  @Test func theNextWriterFinishesTheCleanUp() throws {
    let place = try ScratchStore()
    let store = try place.open()
    let file = try eraseBesideReader(store, in: place)
    try store.save(1, forKey: "other")
    #expect(try !place.entityFiles().contains(file))
    #expect(try store.verify().isSound)
  }
}
