module layers;

__include activations;

public interface IPrecision
{
    associatedtype Element : __BuiltinFloatingPointType;
    static const CoopVecComponentType Kind;
}

public struct Halves : IPrecision
{
    public typealias Element = half;
    public static const CoopVecComponentType Kind = CoopVecComponentType.Float16;
}

// The weights start at `offset`, and the biases follow them.
public struct Dense<P : IPrecision, int Inputs, int Outputs>
{
    public ByteAddressBuffer parameters;
    public uint offset;

    static const uint RowBytes = Inputs * sizeof(P.Element);

    [BackwardDerivative(backward)]
    public CoopVec<P.Element, Outputs> forward(CoopVec<P.Element, Inputs> x)
    {
        return coopVecMatMulAdd<P.Element, Outputs>(
            x, P.Kind, parameters, offset, P.Kind, parameters, offset + Outputs * RowBytes, P.Kind,
            CoopVecMatrixLayout::RowMajor, false, RowBytes);
    }

    void backward(inout DifferentialPair<CoopVec<P.Element, Inputs>> x, CoopVec<P.Element, Outputs> slope)
    {
        x = diffPair(x.p, coopVecMatMul<P.Element, Inputs>(
            slope, P.Kind, parameters, offset, P.Kind, CoopVecMatrixLayout::ColumnMajor, false, RowBytes));
    }
}
