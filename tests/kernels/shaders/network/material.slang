#include "evaluate.slang"

Sampler2D latents;

[shader("fragment")]
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    let latent = latents.Sample(uv);
    if (latent.a < fwidth(uv.x))
        discard;
    let y = evaluate(CoopVec<half, WIDTH>(half(latent.x)), Leaky(0.25));
    return float4(y[0], y[1], y[2], 1);
}
