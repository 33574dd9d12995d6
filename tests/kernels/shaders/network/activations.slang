implementing layers;

public interface IActivation
{
    CoopVec<T, N> apply<T : __BuiltinFloatingPointType, int N>(CoopVec<T, N> x);
}

public struct Leaky : IActivation
{
    public float slope;

    public CoopVec<T, N> apply<T : __BuiltinFloatingPointType, int N>(CoopVec<T, N> x)
    {
        let factor = __isHalf<T>() ? __slang_noop_cast<T>(half(slope)) : T(slope);
        return max(x, x * factor);
    }
}
