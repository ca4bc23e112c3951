import FoundationEssentials
import Primitives

/// All that the engine knows of the layers above it.
package struct Layers: Sendable {
  let kinds: EntityKinds
  let observers: [any WriteObserver]
  let secrets: [SealedSecret]
  let describe: @Sendable (EngineEvent) -> any LoggedEvent

  package init(
    kinds: EntityKinds, observers: [any WriteObserver], secrets: [SealedSecret],
    describe: @escaping @Sendable (EngineEvent) -> any LoggedEvent
  ) {
    self.kinds = kinds
    self.observers = observers
    self.secrets = secrets
    self.describe = describe
  }
}

/// Sees each change to an entity inside its transaction, whoever makes it. A rotation is no change.
package protocol WriteObserver: Sendable {
  typealias FollowUp = () throws -> Void

  /// Runs before anything has changed, and must change nothing itself: if it throws, the transaction can go
  /// on. What it returns runs right after the change and may make others; if that throws, nothing commits.
  func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp?

  /// Gives a catalog that was rebuilt from the files the values that derive from its entities.
  func deriveValues(from entities: some EntityReader, _ add: (Item) -> Void) throws
}

extension WriteObserver {
  package func deriveValues(from entities: some EntityReader, _ add: (Item) -> Void) throws {}
}

/// One entity being written or deleted.
package struct EntityChange {
  package enum Cause {
    case ordinary
    /// It is written with the revision and time that it had elsewhere.
    case restore
    /// It is deleted with every copy. Observers hear of this even if it was absent.
    case erasure
    /// A repair gives it up as damaged.
    case loss
  }

  package let address: Address
  package let old: Entity?
  /// Nil for a deletion. It is valid only during the call.
  package let document: UnsafeRawBufferPointer?
  package let cause: Cause
}

/// Something for the audit log. The engine adds the sequence number, id and time when it commits.
package protocol LoggedEvent: Sendable {
  /// For each entry, the JSON of its other members, up to and including the closing brace.
  func entries(defaultActor: String?, deviceID: UUID) throws -> [Bytes]
}

/// What the engine does by itself, and logs in the same commit.
package enum EngineEvent: Sendable {
  case recovered(filesRewritten: Int)
  case rotationStarted(generation: UInt32)
  case rotationCompleted(generation: UInt32)
}
