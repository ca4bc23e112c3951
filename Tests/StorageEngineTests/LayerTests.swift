import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Keeps each record's length as a catalog value, and refuses the key `refused`.
private struct Lengths: WriteObserver {
  static func key(_ record: String) -> Bytes { [0x70] + record.utf8 }

  func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    guard change.address.kind == .record else { return nil }
    if change.address.key == "refused" { throw StoreError(.invalidArgument, "Refused.", hint: "") }
    let length = change.document.map { [UInt8($0.count)] }
    return {
      if change.address.key == "fails late" { throw StoreError(.limitExceeded, "Too late.", hint: "") }
      try transaction.setValue(length, for: Self.key(change.address.key))
    }
  }

  func deriveValues(from entities: some EntityReader, _ add: (Item) -> Void) throws {
    try entities.catalog.entities(of: .record).each {
      add(Item(key: Self.key($0.address.key), value: [UInt8(try entities.document(of: $0).count)]))
    }
  }
}

struct LayerTests {
  private func length(of key: String, in database: Database) throws -> Bytes? {
    try database.read { try $0.catalog.value(for: Lengths.key(key)) }
  }

  @Test func anObserversValuesCommitWithTheChangeAndOutliveARebuild() throws {
    let place = try EnginePlace(observers: [Lengths()])
    try place.use { database in
      try database.put("kept", 123)
      try database.put("gone", 1)
      try database.write { try $0.erase(Address(.record, key: "gone")) }
      #expect(try length(of: "kept", in: database) == [3] && length(of: "gone", in: database) == nil)
    }
    try place.rebuild()
    #expect(try place.use { try length(of: "kept", in: $0) } == [3])
  }

  @Test func aTransactionGoesOnAfterARefusalButNotAfterAFailedFollowUp() throws {
    try EnginePlace(observers: [Lengths()]).use { database in
      try database.write { transaction in
        #expect(failure { try transaction.put("refused", 1) }?.code == .invalidArgument)
        try transaction.put("first", 1)
      }
      let error = failure {
        try database.write { transaction -> Void in
          try transaction.put("second", 2)
          try? transaction.put("fails late", 3)
        }
      }
      #expect(error?.code == .limitExceeded)
      #expect(try database.numbers() == ["first": 1])
    }
  }

  @Test(arguments: [false, true]) func aSecretOutlivesForgettingTheOldKeys(rotationMeetsDamage: Bool) throws {
    let place = try EnginePlace()
    let secret = try Secret.random(count: 32)
    let file = try place.use { database in
      try database.put("record", 1)
      try database.write { try EnginePlace.secret.write(secret, in: $0) }
      return try database.read { try $0.catalog.entities(of: .record).next()?.entry.file.entityName }
    }
    if rotationMeetsDamage { try place.flip(#require(file)) }
    #expect(
      try place.use { database in failure { try database.rotate(progress: nil) } != nil }
        == rotationMeetsDamage)
    try place.rebuild()
    try place.use { database throws in
      #expect(try database.write { try $0.forgetRetiredKeys() } == [1])
      #expect(try EnginePlace.secret.read(from: database.beginRead(), in: database)?.matches(secret) == true)
      #expect(try database.rotate(progress: nil).generation == 3)
    }
  }

  @Test func theKeyThatASecretStillNeedsIsNotForgotten() throws {
    let place = try EnginePlace()
    let address = Address(EnginePlace.notes, key: "secret")
    try place.use { database in
      try database.write { try EnginePlace.secret.write(.random(count: 32), in: $0) }
      let old = try database.read { try Bytes($0.document(of: #require(try $0.catalog.entity(at: address)))) }
      _ = try database.rotate(progress: nil)
      // What a rotation by release 1 left if it met damage.
      try database.write { try $0.write(old, to: address) }
      #expect(failure { try database.write { try $0.forgetRetiredKeys() } }?.code.name == "key_in_use")

      try database.write { transaction in try transaction.changeKeyFile { try $0.forget(generations: [1]) } }
      #expect(try database.verify().damagedEntities.map(\.entity.address) == [address])
      #expect(failure { try database.rotate(progress: nil) }?.key == "secret")
    }
  }

}
