"""A program with every kind of kernel that is laid out for warps."""

# For lengths on both sides of a warp, a block and a tile. It has the values that regrouping could get wrong.
WARP_EDGES = """
n := {length}
i := (37 * r_ange n) m_od 101
x := 0.1 * f_loat i - 50
z := (1 + i m_od 4) s_elect -0.0 0.0 -1.5 c_at 0.0 * 1e308 * 10.0
('+ r_/ i) c_at ('m_in r_/ i) c_at '+ r_/ i * '+ s_\\ i
('+ r_/ x) c_at ('* r_/ 1.0 + x / 100.0) c_at ('m_ax r_/ z) c_at 'm_in r_/ n_eg z
('& r_/ i < 100) c_at ('| r_/ i = 7) c_at '| r_/ '& s_\\ i > 0
'+ r_/_2 (3 c_at n) r_eshape x
'm_ax r_/ (n c_at 3) r_eshape z
'+ r_/ r_avel '+ s_\\_2 (3 c_at n) r_eshape i
'+ r_/ '+ s_\\ (i m_od 3) r_eplicate i
m! := (2 17 c_at n) r_eshape i
'+ r_/ '+ s_\\ r_avel o_\\ m!
k! := (130 c_at n m_in 150) r_eshape x
'+ r_/ r_avel (o_\\ k!) 'm_in '+ i_nner k!
"""
