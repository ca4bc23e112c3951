import Profiles

/// Cuts input into lines, and never holds more of one than the limit.
struct LineBuffer {
  enum Line {
    case whole(Bytes)
    /// It was dropped as it came.
    case tooLong
  }

  private var start: Bytes = []
  private var isTooLong: Bool = false

  /// Takes from `input` up to its first line end. Nil if there is none, and then all of it was taken.
  mutating func take(from input: inout UnsafeRawBufferPointer, limit: Int) -> Line? {
    let end = input.offset(of: 0x0A)
    let piece = UnsafeRawBufferPointer(rebasing: input[..<(end ?? input.count)])
    input = UnsafeRawBufferPointer(rebasing: input.dropFirst(piece.count + 1))
    if isTooLong || piece.count > limit - start.count {
      (start, isTooLong) = ([], true)
    } else {
      start.append(raw: piece)
    }
    return end == nil ? nil : takeRest()
  }

  /// What has come since the last line end.
  mutating func takeRest() -> Line {
    defer { (start, isTooLong) = ([], false) }
    return isTooLong ? .tooLong : .whole(start)
  }
}
