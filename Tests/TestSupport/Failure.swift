import Primitives

/// The `StoreError` that `body` throws; nil if it succeeds or throws anything else.
public func failure(of body: () throws -> Any) -> StoreError? {
  do {
    _ = try body()
    return nil
  } catch {
    return error as? StoreError
  }
}
